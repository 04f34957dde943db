/* What changed between two joined hosts. */
#ifndef PCIWHO_MODEL_DIFF_H
#define PCIWHO_MODEL_DIFF_H

#include "model/host.h"

enum change_kind {
    CHANGE_ADDED,
    CHANGE_REMOVED,
    CHANGE_REPLACED,
    CHANGE_CHANGED,
    CHANGE_STALE,
    CHANGE_KIND_COUNT
};

struct change {
    enum change_kind kind;
    const struct device *device; /* as it is now, or as it was if it is gone */
    const char *field;           /* for CHANGE_CHANGED */
    const char *before;          /* NULL for no value */
    const char *after;
    const struct claim *claim; /* for CHANGE_STALE: the config that still names `before` */
};

typedef VEC(struct change) change_list;

change_list diff_hosts(struct arena *arena, const struct host *before, const struct host *after);

extern const char *const change_kind_names[CHANGE_KIND_COUNT];

#endif
