#include "output/device_cells.h"

#include "util/text.h"

#include <inttypes.h>
#include <string.h>

/* pci.ids puts the name that people know in brackets: "GV100GL [Tesla V100 PCIe 16GB]". */
static const char *bracketed(struct arena *arena, const char *name)
{
    const char *open = strchr(name, '[');
    return open && text_ends_with(name, "]")
               ? arena_strndup(arena, open + 1, strcspn(open + 1, "]"))
               : NULL;
}

/* "Intel" for Intel Corporation, and "Red Hat" for Red Hat, Inc. */
static const char *short_vendor(struct arena *arena, const char *name)
{
    static const char *const fillers[] = {"Co",   "Inc", "Ltd", "Tech", "Elec",
                                          "Semi", "Sys", "/",   "("};
    const char *known_as = bracketed(arena, name);
    const size_t first = strcspn(name, " ,");
    const char *second = text_after(name + first, " ");
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        if (text_after_any_case(second, fillers[i]))
            second = NULL;
    return known_as
               ? known_as
               : arena_strndup(arena, name, second ? first + 1 + strcspn(second, " ,") : first);
}

static struct cell name_cell(struct arena *arena, const struct device *device)
{
    const struct identity *identity = &device->identity;
    const enum style style = device_is_bridge(device) ? STYLE_DIM : STYLE_PLAIN;
    const char *vendor = device->vendor_name ? short_vendor(arena, device->vendor_name) : "";
    if (text_after_any_case(device->device_name, vendor))
        vendor = "";
    const char *prefix =
        arena_printf(arena, "%s%s%s", device->fake ? "fake " : "", vendor, *vendor ? " " : "");
    if (device->device_name) {
        const char *known_as = bracketed(arena, device->device_name);
        /* Chipset names differ only at their end, so a bridge's kind says more than their start. */
        const char *brief =
            device_is_bridge(device) && device->class_name ? device->class_name : known_as;
        return (struct cell){arena_printf(arena, "%s%s", prefix, device->device_name),
                             brief ? arena_printf(arena, "%s%s", prefix, brief) : NULL, style};
    }
    if (identity->vendor == NO_VALUE || identity->device == NO_VALUE)
        return (struct cell){device->class_name, NULL, style};
    return (struct cell){arena_printf(arena, "%s%s %04" PRIx32 ":%04" PRIx32, prefix,
                                      device->class_name ? device->class_name : "Device",
                                      identity->vendor, identity->device),
                         NULL, style};
}

static struct cell owner_cell(struct arena *arena, const struct device *device)
{
    if (!device->claims.count)
        return (struct cell){device_used_by(device), NULL, STYLE_PLAIN};
    const char *name = claim_owner_name(&device->claims.items[0]);
    return (struct cell){device->claims.count > 1
                             ? arena_printf(arena, "%s +%zu", name, device->claims.count - 1)
                             : name,
                         NULL, STYLE_PLAIN};
}

void device_columns_add(struct grid *grid, enum driver_column driver)
{
    grid_add_column(grid, "NAME", CUT_END, 28);
    if (driver == WITH_DRIVER)
        grid_add_column(grid, "DRIVER", CUT_END, 12);
    grid_add_column(grid, "STATE", CUT_NEVER, 0);
    grid_add_column(grid, "VM", CUT_END, 14);
}

void device_cells_add(struct grid *grid, const struct device *device, enum driver_column driver)
{
    static const enum style styles[STATE_COUNT] = {
        [STATE_UNKNOWN] = STYLE_RED,       [STATE_USED] = STYLE_CYAN,
        [STATE_PROVISIONING] = STYLE_CYAN, [STATE_DIRTY] = STYLE_YELLOW,
        [STATE_HOST] = STYLE_DIM,          [STATE_BLOCKED] = STYLE_YELLOW,
        [STATE_UNASSIGNED] = STYLE_GREEN};
    grid_add_cell(grid, name_cell(grid->arena, device));
    if (driver == WITH_DRIVER)
        grid_add_cell(grid, (struct cell){device->driver, NULL, STYLE_PLAIN});
    grid_add_cell(grid, (struct cell){state_names[device->state], NULL, styles[device->state]});
    grid_add_cell(grid, owner_cell(grid->arena, device));
}

const char *device_short_label(struct arena *arena, const struct device *device)
{
    return path_base(device_label(arena, device));
}
