#include "model/state.h"

#include "util/text.h"

#include <inttypes.h>

struct verdict {
    enum state state;
    const char *reason; /* NULL if the rule does not apply */
};

static const struct verdict no_verdict = {STATE_UNKNOWN, NULL};

static const struct claim *first_claim(const struct device *device, const char *ignored)
{
    for (size_t i = 0; i < device->claims.count; i++) {
        const struct claim *claim = &device->claims.items[i];
        if (!text_is(claim->used_by, ignored))
            return claim;
    }
    return NULL;
}

static struct verdict owned(struct arena *arena, const struct device *device, const char *ignored)
{
    const struct claim *claim = first_claim(device, ignored);
    if (claim && claim->provisional)
        return (struct verdict){STATE_PROVISIONING,
                                arena_printf(arena, "reserved for %s", claim_owner_name(claim))};
    if (claim)
        return (struct verdict){STATE_USED,
                                arena_printf(arena, "%sused by %s",
                                             claim->shared ? "one of its mdevs is " : "",
                                             claim_owner_name(claim))};
    if (device->reservation && !device->reservation->vm)
        return (struct verdict){STATE_DIRTY, "released and not yet cleaned"};
    return no_verdict;
}

static const char *infrastructure_reason(const struct device *device)
{
    if (device_is_bridge(device))
        return "a bridge, which cannot be passed through";
    return device_in_class(device, 0x0806, 4) ? "an IOMMU, which cannot be passed through" : NULL;
}

const char *state_host_reason(struct arena *arena, const struct host *host,
                              const struct device *device)
{
    if (infrastructure_reason(device))
        return infrastructure_reason(device);
    const bool bound = host->kind == HOST_DRIVERS ? device->driver && !device->vfio
                                                  : device_has_host_driver(device);
    if (!bound || device->idle)
        return NULL;
    return device->host_use ? device->host_use
                            : arena_printf(arena, "bound to the host driver %s", device->driver);
}

static struct verdict given(struct arena *arena, const struct device *device)
{
    if (!device->state_is_given || device->given_state == STATE_UNASSIGNED)
        return no_verdict;
    return (struct verdict){device->given_state,
                            device->host_use ? device->host_use
                                             : arena_printf(arena, "the input says that it is %s",
                                                            state_names[device->given_state])};
}

static struct verdict taken(struct arena *arena, const struct host *host,
                            const struct device *device, const char *ignored)
{
    struct verdict verdict = owned(arena, device, ignored);
    if (!verdict.reason)
        verdict = given(arena, device);
    if (!verdict.reason)
        verdict =
            (struct verdict){STATE_HOST, device->forced ? infrastructure_reason(device)
                                                        : state_host_reason(arena, host, device)};
    return verdict;
}

static const char *own_obstacle(struct arena *arena, const struct host *host,
                                const struct device *device)
{
    const struct device *physfn = device->physfn;
    if (host->kind == HOST_LINUX && !device->group)
        return "it has no IOMMU group";
    if (physfn && (physfn->vfio || physfn->reservation || device_whole_claim(physfn)))
        return arena_printf(arena, "its PF %s is passed through", device_label(arena, physfn));
    if (device->vf_count > 0)
        return "it has VFs enabled";
    return device->pool ? arena_printf(arena, "held by %s", device->pool->claim.used_by) : NULL;
}

static const char *doubt(struct arena *arena, const struct host *host, const struct device *device)
{
    if (device->gap && device->gap->problem.file)
        return arena_printf(arena, "its owner is unknown: %s could not be used",
                            path_base(device->gap->problem.file));
    if (device->owner_unknown)
        return host->owners_read ? "its owner is unknown"
                                 : "its owner is unknown: no VM configs were read";
    if (device->driver_unknown)
        return "its driver could not be read";
    if (device->id_uncertain)
        return "its identity could not be read";
    return host->kind == HOST_DUMP && !device->fake
               ? "config space alone cannot show whether the host uses it"
               : NULL;
}

static struct verdict alone(struct arena *arena, const struct host *host,
                            const struct device *device, const char *ignored)
{
    struct verdict verdict = taken(arena, host, device, ignored);
    if (!verdict.reason)
        verdict = (struct verdict){STATE_BLOCKED, own_obstacle(arena, host, device)};
    if (!verdict.reason)
        verdict = (struct verdict){STATE_UNKNOWN, doubt(arena, host, device)};
    if (!verdict.reason)
        verdict = (struct verdict){
            STATE_UNASSIGNED,
            device_has_host_driver(device)
                ? arena_printf(arena, "idle on %s, and no VM claims it", device->driver)
                : "no VM claims it, and the host does not use it"};
    return verdict;
}

/* The member that most stands in the way of passing the group through, or NULL. */
static const struct device *worst_member(const struct iommu_group *group)
{
    const struct device *worst = NULL;
    EACH_DEVICE (member, &group->members) {
        const bool harmless_bridge =
            device_is_bridge(member) && !member->driver_unknown && !device_stops_vfio(member);
        if (member->state == STATE_UNASSIGNED || (member->state == STATE_HOST && harmless_bridge))
            continue;
        if (!worst || (member->state != STATE_UNKNOWN &&
                       (worst->state == STATE_UNKNOWN || member->state < worst->state)))
            worst = member;
    }
    return worst;
}

static void spread_in_group(struct arena *arena, const struct iommu_group *group)
{
    const struct device *worst = worst_member(group);
    if (!worst)
        return;
    const bool unknown = worst->state == STATE_UNKNOWN;
    const char *detail = worst->state == STATE_USED || worst->state == STATE_PROVISIONING ||
                                 worst->state == STATE_DIRTY
                             ? worst->reason
                             : arena_printf(arena, "which %s (%s)",
                                            worst->state == STATE_HOST ? "the host uses"
                                            : unknown                  ? "may be taken"
                                                                       : "is blocked",
                                            worst->reason);
    const char *reason = arena_printf(arena, "shares IOMMU group %" PRId32 " with %s, %s",
                                      group->number, device_label(arena, worst), detail);
    EACH_DEVICE (member, &group->members) {
        if (member->state == STATE_UNASSIGNED || (member->state == STATE_UNKNOWN && !unknown)) {
            member->state = unknown ? STATE_UNKNOWN : STATE_BLOCKED;
            member->reason = reason;
        }
    }
}

void host_decide_states(struct arena *arena, struct host *host, const char *ignored)
{
    EACH_DEVICE (device, &host->devices) {
        const struct verdict verdict = alone(arena, host, device, ignored);
        device->state = verdict.state;
        device->reason = verdict.reason;
    }
    for (size_t i = 0; i < host->groups.count; i++)
        spread_in_group(arena, host->groups.items[i]);
}
