#include "alloc/partitions.h"

#include <string.h>

/* A partition as it is on this host. */
struct layout {
    struct selection taken; /* its members and their group mates */
    size_t size;            /* its members of the wanted variant */
    bool free;
};

/* What taking a partition costs, worst first. Less is better. */
enum cost { COST_SURPLUS, COST_BROKEN, COST_FAR, COST_ADDRESS, COST_COUNT };

/* Returns false if a member is not on this host. */
static bool find_members(struct arena *arena, const struct host *host,
                         const struct partition *partition, device_list *members)
{
    bool complete = true;
    for (size_t i = 0; i < partition->devices.count; i++) {
        struct target target;
        if (!target_parse(arena, partition->devices.items[i], &target) ||
            !host_find_target(arena, host, target, members))
            complete = false;
    }
    /* One device may be listed twice, by its id and by its address. */
    VEC_SORT(members, device_compare_items);
    size_t kept = 0;
    for (size_t i = 0; i < members->count; i++)
        if (!kept || members->items[kept - 1] != members->items[i])
            members->items[kept++] = members->items[i];
    members->count = kept;
    return complete;
}

bool partitions_cover(struct arena *arena, const struct host *host, const char *variant)
{
    for (size_t i = 0; i < host->config.partitions.count; i++) {
        device_list members = {0};
        find_members(arena, host, &host->config.partitions.items[i], &members);
        if (devices_count_variant(&members, variant))
            return true;
    }
    return false;
}

static bool overlap(const struct selection *a, const struct selection *b)
{
    EACH_DEVICE (device, &a->devices)
        if (selection_has(b, device))
            return true;
    return false;
}

static struct layout lay_out(const struct host *host, const struct partition *partition,
                             const char *variant, const struct selection *chosen)
{
    device_list members = {0};
    const bool complete = find_members(chosen->arena, host, partition, &members);
    struct layout layout = {.taken = selection_new(chosen->arena, host),
                            .size = devices_count_variant(&members, variant)};
    EACH_DEVICE (member, &members)
        selection_add_unit(&layout.taken, member);
    layout.free =
        complete && devices_are_free(&layout.taken.devices) && !overlap(&layout.taken, chosen);
    return layout;
}

static void count_costs(const struct layout *layout, const struct layout *all, size_t all_count,
                        const char *variant, int32_t near, size_t costs[COST_COUNT])
{
    const device_list *devices = &layout->taken.devices;
    costs[COST_SURPLUS] = devices_count_variant(devices, variant) - layout->size;
    for (size_t i = 0; i < all_count; i++)
        costs[COST_BROKEN] += all[i].free && overlap(&layout->taken, &all[i].taken);
    costs[COST_ADDRESS] = SIZE_MAX;
    EACH_DEVICE (device, devices) {
        costs[COST_FAR] += near != NO_VALUE && device->numa_node != near;
        if (device->ordinal < costs[COST_ADDRESS])
            costs[COST_ADDRESS] = device->ordinal;
    }
}

static bool costs_less(const size_t a[COST_COUNT], const size_t b[COST_COUNT])
{
    for (size_t i = 0; i < COST_COUNT; i++)
        if (a[i] != b[i])
            return a[i] < b[i];
    return false;
}

const char *partitions_choose(const struct host *host, const char *variant, size_t count,
                              int32_t near, struct selection *chosen)
{
    const size_t all_count = host->config.partitions.count;
    struct layout *all = arena_alloc(chosen->arena, all_count * sizeof *all);
    for (size_t i = 0; i < all_count; i++)
        all[i] = lay_out(host, &host->config.partitions.items[i], variant, chosen);

    const struct layout *best = NULL;
    size_t best_costs[COST_COUNT] = {0};
    bool size_exists = false;
    for (size_t i = 0; i < all_count; i++) {
        size_t costs[COST_COUNT] = {0};
        size_exists |= all[i].size == count;
        if (all[i].size != count || !all[i].free)
            continue;
        count_costs(&all[i], all, all_count, variant, near, costs);
        if (!best || costs_less(costs, best_costs)) {
            best = &all[i];
            memcpy(best_costs, costs, sizeof costs);
        }
    }
    if (!best)
        return arena_printf(chosen->arena, "no partition of %zu is %s", count,
                            size_exists ? "free" : "defined");
    EACH_DEVICE (device, &best->taken.devices)
        selection_add_unit(chosen, device);
    return NULL;
}
