#include "alloc/selection.h"

#include "util/text.h"

struct selection selection_new(struct arena *arena, const struct host *host)
{
    return (struct selection){
        .arena = arena, .holds = arena_alloc(arena, (host->devices.count + 1) * sizeof(bool))};
}

bool selection_has(const struct selection *selection, const struct device *device)
{
    return selection->holds[device->ordinal];
}

void selection_add_unit(struct selection *selection, struct device *device)
{
    if (selection_has(selection, device))
        return;
    const device_list unit = unit_of(selection->arena, device);
    EACH_DEVICE (member, &unit) {
        if (!selection_has(selection, member))
            VEC_PUSH(selection->arena, &selection->devices, member);
        selection->holds[member->ordinal] = true;
    }
}

device_list unit_of(struct arena *arena, struct device *device)
{
    device_list unit = {0};
    if (!device->group) {
        VEC_PUSH(arena, &unit, device);
        return unit;
    }
    EACH_DEVICE (member, &device->group->members)
        if (member == device || !device_is_bridge(member))
            VEC_PUSH(arena, &unit, member);
    return unit;
}

bool devices_are_free(const device_list *devices)
{
    EACH_DEVICE (device, devices)
        if (device->state != STATE_UNASSIGNED)
            return false;
    return true;
}

size_t devices_count_variant(const device_list *devices, const char *variant)
{
    size_t count = 0;
    EACH_DEVICE (device, devices)
        count += text_is(device->variant, variant);
    return count;
}
