#include "alloc/reset.h"

#include "alloc/binding.h"
#include "alloc/hot_reset.h"
#include "model/id.h"
#include "model/state.h"
#include "util/files.h"

/* A VF has a reset of its own, and a root bus has no bridge to reset it from. */
static bool can_reset_bus(const struct device *device)
{
    return !device->physfn_id && id_parent_length(device->id) > 0;
}

static const char *user_of(struct arena *arena, const struct host *host,
                           const struct device *device)
{
    if (device->claims.count)
        return claim_owner_name(&device->claims.items[0]);
    return state_host_reason(arena, host, device) ? "the host" : NULL;
}

static const char *find_neighbour_in_use(struct arena *arena, const struct host *host,
                                         const struct device *device, const device_list *neighbours,
                                         const char *shared)
{
    EACH_DEVICE (other, neighbours) {
        /* A bridge in the group is above the device, but one on its bus is reset with it. */
        const bool harmless =
            device_is_bridge(other) && !(other->has_children && can_reset_bus(device) &&
                                         address_same_bus(other->address, device->address));
        const char *user = other == device || harmless ? NULL : user_of(arena, host, other);
        if (user)
            return arena_printf(arena, "it shares %s with %s, which %s uses", shared,
                                device_label(arena, other), user);
    }
    return NULL;
}

static const char *reset_card(struct change *change, const struct device *device,
                              const device_list *bus, bool *was_reset)
{
    struct arena *arena = &change->run->arena;
    EACH_DEVICE (other, bus)
        if (!other->vfio || !other->group)
            return arena_printf(arena, "its bus cannot be reset while %s is not on vfio-pci",
                                device_label(arena, other));
    const char *failure = NULL;
    if (change_step(change, "reset the bus of %s through VFIO", device_label(arena, device)))
        failure = hot_reset(change->run, device);
    EACH_DEVICE (other, bus)
        was_reset[other->ordinal] |= !failure;
    return failure;
}

const char *reset_device(struct change *change, const struct device *device, bool *was_reset)
{
    struct arena *arena = &change->run->arena;
    const struct host *host = &change->host;
    if (device->fake || was_reset[device->ordinal])
        return NULL;
    if (!change->live)
        return "only a device read from Linux's sysfs can be";

    const device_list bus = host_find_bus(host, device->address);
    const char *failure = NULL;
    if (device->group)
        failure =
            find_neighbour_in_use(arena, host, device, &device->group->members, "its IOMMU group");
    if (!failure && can_reset_bus(device))
        failure = find_neighbour_in_use(arena, host, device, &bus, "its bus");
    if (failure)
        return failure;

    failure = file_exists(change->run, device->sysfs_path, "reset")
                  ? sysfs_write(change, device->sysfs_path, "reset", "1")
                  : "it has no reset of its own";
    was_reset[device->ordinal] = !failure;
    if (!failure || !can_reset_bus(device))
        return failure;
    const char *card_failure = reset_card(change, device, &bus, was_reset);
    return card_failure ? arena_printf(arena, "%s, and %s", failure, card_failure) : NULL;
}
