/* The fixed sets of GPUs that an NVSwitch fabric can isolate from each other. */
#ifndef PCIWHO_ALLOC_PARTITIONS_H
#define PCIWHO_ALLOC_PARTITIONS_H

#include "alloc/selection.h"

/* True if a partition in the config holds a device of VARIANT. */
bool partitions_cover(struct arena *arena, const struct host *host, const char *variant);

/* Adds a free partition with COUNT of VARIANT to CHOSEN. Returns NULL, or why there is none. */
const char *partitions_choose(const struct host *host, const char *variant, size_t count,
                              int32_t near, struct selection *chosen);

#endif
