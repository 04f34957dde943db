#include "alloc/pick.h"

#include "alloc/locality.h"
#include "alloc/partitions.h"
#include "util/buffer.h"
#include "util/text.h"

/* A device that is unassigned is still not to be had while a group mate is not. */
static enum state unit_state(struct arena *arena, struct device *device)
{
    if (device->state != STATE_UNASSIGNED)
        return device->state;
    const device_list unit = unit_of(arena, device);
    return devices_are_free(&unit) ? STATE_UNASSIGNED : STATE_BLOCKED;
}

static void count_states(struct arena *arena, const struct host *host, const char *variant,
                         size_t counts[STATE_COUNT])
{
    EACH_DEVICE (device, &host->devices)
        if (text_is(device->variant, variant))
            counts[unit_state(arena, device)]++;
}

/* "wanted 4 NVIDIA_GPU_GEN1, 2 are free (4 used, 2 dirty)" */
static const char *describe_supply(struct arena *arena, const struct host *host, struct want want)
{
    static const enum state taken[] = {STATE_USED, STATE_PROVISIONING, STATE_DIRTY,
                                       STATE_HOST, STATE_BLOCKED,      STATE_UNKNOWN};
    size_t counts[STATE_COUNT] = {0};
    struct buffer text = {0};
    bool listed = false;
    count_states(arena, host, want.variant, counts);
    buffer_printf(&text, "wanted %zu %s, %zu %s free", want.count, want.variant,
                  counts[STATE_UNASSIGNED], counts[STATE_UNASSIGNED] == 1 ? "is" : "are");
    for (size_t i = 0; i < COUNT_OF(taken); i++) {
        if (!counts[taken[i]])
            continue;
        buffer_printf(&text, "%s%zu %s", listed ? ", " : " (", counts[taken[i]],
                      state_names[taken[i]]);
        listed = true;
    }
    if (listed)
        buffer_putc(&text, ')');
    else if (!counts[STATE_UNASSIGNED])
        buffer_puts(&text, " (the host has none)");
    return buffer_finish(&text, arena);
}

static bool is_known_variant(const struct host *host, const char *variant)
{
    for (size_t i = 0; i < host->config.variants.count; i++)
        if (text_is(host->config.variants.items[i].name, variant))
            return true;
    return devices_count_variant(&host->devices, variant) > 0;
}

/* True if taking UNIT would use up a device of a variant that nobody asked for. */
static bool wastes_a_variant(const device_list *unit, const want_list *wants)
{
    size_t unwanted = 0;
    EACH_DEVICE (device, unit)
        unwanted += device->variant != NULL;
    for (size_t i = 0; i < wants->count; i++)
        unwanted -= devices_count_variant(unit, wants->items[i].variant);
    return unwanted > 0;
}

/* Adds whole units with at least MISSING of VARIANT to CHOSEN. Returns false if there are too few.
 */
static bool choose_units(const struct host *host, const want_list *wants, const char *variant,
                         size_t missing, int32_t near, struct selection *chosen)
{
    struct arena *arena = chosen->arena;
    struct selection seen = selection_new(arena, host);
    candidate_list all = {0};
    candidate_list thrifty = {0};
    EACH_DEVICE (device, &host->devices) {
        if (!text_is(device->variant, variant) || selection_has(&seen, device) ||
            selection_has(chosen, device))
            continue;
        selection_add_unit(&seen, device);
        const device_list unit = unit_of(arena, device);
        if (!devices_are_free(&unit))
            continue;
        const struct candidate candidate = {device, devices_count_variant(&unit, variant)};
        VEC_PUSH(arena, &all, candidate);
        if (!wastes_a_variant(&unit, wants))
            VEC_PUSH(arena, &thrifty, candidate);
    }
    const size_t sum = locality_smallest_sum(&all, missing);
    if (!sum)
        return false;
    const candidate_list *pool = locality_smallest_sum(&thrifty, sum) == sum ? &thrifty : &all;
    const candidate_list taken = locality_choose(arena, pool, sum, near);
    for (size_t i = 0; i < taken.count; i++)
        selection_add_unit(chosen, taken.items[i].device);
    return true;
}

/* Returns NULL, or why WANT does not fit. */
static const char *choose_want(const struct host *host, const want_list *wants, struct want want,
                               struct selection *chosen)
{
    struct arena *arena = chosen->arena;
    if (!is_known_variant(host, want.variant))
        return arena_printf(arena, "unknown variant %s: the config does not define it",
                            want.variant);
    /* An earlier variant's groups may have brought some along. */
    const size_t have = devices_count_variant(&chosen->devices, want.variant);
    if (have >= want.count)
        return NULL;
    const int32_t near = chosen->devices.count ? chosen->devices.items[0]->numa_node : NO_VALUE;
    if (partitions_cover(arena, host, want.variant)) {
        const char *why = partitions_choose(host, want.variant, want.count - have, near, chosen);
        return why ? arena_printf(arena, "%s, and %s", describe_supply(arena, host, want), why)
                   : NULL;
    }
    return choose_units(host, wants, want.variant, want.count - have, near, chosen)
               ? NULL
               : describe_supply(arena, host, want);
}

struct pick pick_variants(struct run *run, const struct host *host, const want_list *wants)
{
    struct selection chosen = selection_new(&run->arena, host);
    for (size_t i = 0; i < wants->count; i++) {
        const char *refusal = choose_want(host, wants, wants->items[i], &chosen);
        if (refusal)
            return (struct pick){.refusal = refusal};
    }
    VEC_SORT(&chosen.devices, device_compare_items);
    struct pick pick = {.devices = chosen.devices};
    for (size_t i = 0; i < wants->count; i++) {
        const struct want want = wants->items[i];
        const size_t taken = devices_count_variant(&pick.devices, want.variant);
        size_t counts[STATE_COUNT] = {0};
        count_states(&run->arena, host, want.variant, counts);
        pick.left_free += counts[STATE_UNASSIGNED] - taken;
        pick.surplus += taken - want.count;
        if (taken > want.count)
            run_warn(
                run, NULL, 0,
                "wanted %zu %s and took %zu, since IOMMU groups and partitions cannot be split",
                want.count, want.variant, taken);
    }
    return pick;
}

device_list pick_with_mates(struct arena *arena, const struct host *host, const device_list *named)
{
    struct selection chosen = selection_new(arena, host);
    EACH_DEVICE (device, named)
        selection_add_unit(&chosen, device);
    VEC_SORT(&chosen.devices, device_compare_items);
    return chosen.devices;
}

const char *pick_refusal(struct arena *arena, const struct device *device)
{
    if (device->state == STATE_UNASSIGNED)
        return NULL;
    return arena_printf(arena, "%s is not free (%s%s%s)", device_label(arena, device),
                        state_names[device->state], device->reason ? ": " : "",
                        device->reason ? device->reason : "");
}
