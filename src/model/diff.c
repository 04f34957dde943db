#include "model/diff.h"

#include "model/id.h"
#include "util/text.h"

#include <inttypes.h>

const char *const change_kind_names[CHANGE_KIND_COUNT] = {"added", "removed", "replaced", "changed",
                                                          "stale"};

struct diff {
    struct arena *arena;
    const struct host *before;
    const struct host *after;
    const struct device **now;  /* by the ordinal of a device before */
    const struct device **then; /* by the ordinal of a device after */
    change_list changes;
};

static void add(struct diff *diff, struct change change)
{
    VEC_PUSH(diff->arena, &diff->changes, change);
}

static void pair(struct diff *diff, const struct device *before, const struct device *after)
{
    if (before && !diff->now[before->ordinal]) {
        diff->now[before->ordinal] = after;
        diff->then[after->ordinal] = before;
    }
}

/* By id, and then by position: another card in the same place usually has another name. */
static void pair_devices(struct diff *diff)
{
    struct map vacated = {0};
    EACH_DEVICE (device, &diff->after->devices)
        pair(diff, host_find_id(diff->before, device->id), device);
    EACH_DEVICE (device, &diff->before->devices)
        if (!diff->now[device->ordinal])
            map_put(diff->arena, &vacated, id_position(diff->arena, device->id), device);
    EACH_DEVICE (device, &diff->after->devices)
        if (!diff->then[device->ordinal])
            pair(diff, map_get(&vacated, id_position(diff->arena, device->id)), device);
}

static bool is_another_card(const struct device *before, const struct device *after)
{
    const struct identity *a = &before->identity;
    const struct identity *b = &after->identity;
    return a->vendor != b->vendor || a->device != b->device ||
           known_to_differ(a->subvendor, b->subvendor) ||
           known_to_differ(a->subsystem, b->subsystem) ||
           known_to_differ(a->revision, b->revision) ||
           (before->serial && after->serial && !text_is(before->serial, after->serial));
}

static const char *hex_pair(struct arena *arena, const char *label, int32_t first, int32_t second)
{
    return first == NO_VALUE || second == NO_VALUE
               ? ""
               : arena_printf(arena, "%s%04" PRIx32 ":%04" PRIx32, label, first, second);
}

static const char *card_text(struct arena *arena, const struct device *device)
{
    const struct identity *identity = &device->identity;
    if (identity->vendor == NO_VALUE || identity->device == NO_VALUE)
        return NULL;
    return arena_printf(
        arena, "%s%s%s%s%s", hex_pair(arena, "", identity->vendor, identity->device),
        hex_pair(arena, " subsystem ", identity->subvendor, identity->subsystem),
        identity->revision == NO_VALUE ? ""
                                       : arena_printf(arena, " rev %02" PRIx32, identity->revision),
        device->serial ? " serial " : "", device->serial ? device->serial : "");
}

static const char *group_text(struct arena *arena, const struct device *device)
{
    return device->iommu_group == NO_VALUE ? NULL
                                           : arena_printf(arena, "%" PRId32, device->iommu_group);
}

static bool shows_groups(const struct host *host)
{
    return host->kind == HOST_LINUX || host->groups.count;
}

static void compare_field(struct diff *diff, const struct device *device, const char *field,
                          const char *before, const char *after)
{
    if (text_compare(before, after) != 0)
        add(diff, (struct change){CHANGE_CHANGED, device, field, before, after, NULL});
}

static bool has_moved(const struct device *before, const struct device *after)
{
    return before->has_address && after->has_address &&
           address_compare(before->address, after->address) != 0;
}

/* What one of the inputs cannot show is not compared. */
static void compare_devices(struct diff *diff, const struct device *before,
                            const struct device *after)
{
    struct arena *arena = diff->arena;
    if (is_another_card(before, after))
        add(diff, (struct change){CHANGE_REPLACED, after, NULL, card_text(arena, before),
                                  card_text(arena, after), NULL});
    compare_field(diff, after, "id", before->id, after->id);
    if (has_moved(before, after))
        compare_field(diff, after, "address", device_label(arena, before),
                      device_label(arena, after));
    compare_field(diff, after, "driver", before->driver, after->driver);
    if (before->iommu_group != after->iommu_group && shows_groups(diff->before) &&
        shows_groups(diff->after))
        compare_field(diff, after, "iommu_group", group_text(arena, before),
                      group_text(arena, after));
    if (diff->before->owners_read && diff->after->owners_read)
        compare_field(diff, after, "used_by", device_used_by(before), device_used_by(after));
}

static const char *assignment_key(struct arena *arena, const struct assignment *assignment)
{
    return arena_printf(arena, "%s %s", assignment->target.text, assignment->claim.used_by);
}

/* Reports ASSIGNMENT if the device that it meant no longer answers to that name. */
static void check_target(struct diff *diff, const struct assignment *assignment)
{
    device_list meant = {0};
    if (!host_find_target(diff->arena, diff->before, assignment->target, &meant))
        return;
    const struct device *before = meant.items[0];
    const struct device *after = diff->now[before->ordinal];
    const bool by_id = assignment->target.kind == TARGET_ID;
    if (after && (by_id ? text_is(before->id, after->id) : !has_moved(before, after)))
        return;
    const char *name = !after ? NULL : by_id ? after->id : device_label(diff->arena, after);
    add(diff, (struct change){CHANGE_STALE, after ? after : before, NULL, assignment->target.text,
                              name, &assignment->claim});
}

/* A config is stale if it says now what it said before. One side's word does if the other has none.
 */
static void find_stale_configs(struct diff *diff)
{
    const struct host *latest = diff->after->owners_read ? diff->after : diff->before;
    const struct host *earliest = diff->before->owners_read ? diff->before : diff->after;
    struct map unreported = {0};
    for (size_t i = 0; i < earliest->assignments.count; i++)
        map_put(diff->arena, &unreported,
                assignment_key(diff->arena, &earliest->assignments.items[i]),
                &earliest->assignments.items[i]);
    for (size_t i = 0; i < latest->assignments.count; i++) {
        const char *key = assignment_key(diff->arena, &latest->assignments.items[i]);
        if (map_get(&unreported, key)) {
            map_put(diff->arena, &unreported, key, NULL);
            check_target(diff, &latest->assignments.items[i]);
        }
    }
}

change_list diff_hosts(struct arena *arena, const struct host *before, const struct host *after)
{
    struct diff diff = {.arena = arena, .before = before, .after = after};
    diff.now = arena_alloc(arena, before->devices.count * sizeof *diff.now);
    diff.then = arena_alloc(arena, after->devices.count * sizeof *diff.then);
    pair_devices(&diff);
    EACH_DEVICE (device, &before->devices)
        if (!diff.now[device->ordinal])
            add(&diff, (struct change){CHANGE_REMOVED, device, NULL, card_text(arena, device), NULL,
                                       NULL});
    EACH_DEVICE (device, &after->devices) {
        if (diff.then[device->ordinal])
            compare_devices(&diff, diff.then[device->ordinal], device);
        else
            add(&diff,
                (struct change){CHANGE_ADDED, device, NULL, NULL, card_text(arena, device), NULL});
    }
    find_stale_configs(&diff);
    return diff.changes;
}
