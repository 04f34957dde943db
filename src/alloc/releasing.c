#include "alloc/lifecycle.h"

#include "util/text.h"

bool release_devices(struct change *change, const char *vm)
{
    struct arena *arena = &change->run->arena;
    entry_list held = {0};
    string_list ids = {0};
    for (size_t i = 0; i < change->ledger.entries.count; i++) {
        struct ledger_entry *entry = change->ledger.entries.items[i];
        if (text_is(entry->reservation.vm, vm))
            VEC_PUSH(arena, &held, entry);
        /* A repeat gives the same answer for as long as the devices are dirty. */
        if (text_is(entry->reservation.vm, vm) || text_is(entry->released_by, vm))
            VEC_PUSH(arena, &ids, entry->reservation.id);
    }
    if (!ids.count)
        run_warn(change->run, NULL, 0, "%s has no devices reserved", vm);
    if (held.count && !change_require_owners(change))
        return true;
    for (size_t i = 0; i < held.count; i++) {
        const struct device *device = host_find_id(&change->host, held.items[i]->reservation.id);
        const struct claim *claim = device ? claim_outside_ledger(device, NULL) : NULL;
        if (claim)
            change_refuse(change, "%s", claim_describe(arena, device, claim));
    }
    if (change->refusals.count)
        return true;
    for (size_t i = 0; i < held.count; i++) {
        change_step(change, "mark %s dirty", held.items[i]->reservation.id);
        ledger_release(held.items[i]);
    }
    change->done = ids;
    return !held.count || change_save(change);
}
