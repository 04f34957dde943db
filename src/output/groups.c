#include "output/formats.h"

#include "output/device_cells.h"

#include <inttypes.h>

/* A bracket down the side ties the members of a group together. */
static const char *bracket(enum charset charset, size_t index, size_t count)
{
    static const char *const arts[][3] = {
        [CHARSET_UTF8] = {"┌", "│", "└"}, [CHARSET_ASCII] = {"/", "|", "`"}};
    return count == 1 ? " " : arts[charset][(index > 0) + (index + 1 == count)];
}

static void add_row(struct grid *grid, const char *group, const struct device *device)
{
    grid_add_cell(grid, (struct cell){.text = group});
    grid_add_cell(grid, (struct cell){.text = device_short_label(grid->arena, device)});
    device_cells_add(grid, device, WITH_DRIVER);
}

/* A match brings its whole group: the mates are what this view is for. */
void write_groups(struct buffer *out, const struct listing *listing)
{
    const struct host *host = listing->host;
    struct grid grid = {.arena = &listing->run->arena, .terminal = listing->terminal};
    bool *shown_by_first_member = arena_alloc(grid.arena, host->devices.count * sizeof(bool));
    EACH_DEVICE (device, &listing->devices)
        if (device->group)
            shown_by_first_member[device->group->members.items[0]->ordinal] = true;
    grid_add_column(&grid, "GROUP", CUT_NEVER, 0);
    grid_add_column(&grid, "ADDRESS", CUT_NEVER, 0);
    device_columns_add(&grid, WITH_DRIVER);
    for (size_t i = 0; i < host->groups.count; i++) {
        const device_list *members = &host->groups.items[i]->members;
        for (size_t j = 0; shown_by_first_member[members->items[0]->ordinal] && j < members->count;
             j++)
            add_row(&grid,
                    arena_printf(grid.arena, "%-3" PRId32 " %s", host->groups.items[i]->number,
                                 bracket(grid.terminal.charset, j, members->count)),
                    members->items[j]);
    }
    EACH_DEVICE (device, &listing->devices)
        if (!device->group)
            add_row(&grid, NULL, device);
    grid_write(out, &grid);
}
