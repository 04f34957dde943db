/* The state rules of pciwho(7): pure functions of a host that has been joined. */
#ifndef PCIWHO_MODEL_STATE_H
#define PCIWHO_MODEL_STATE_H

#include "model/host.h"

/*
 * Sets every device's state and reason, and may be called again. The claims and reservations of
 * the owner IGNORED, if not NULL, do not count: that is the host as this VM may have it.
 */
void host_decide_states(struct arena *arena, struct host *host, const char *ignored);

/* Why the host itself needs DEVICE, whoever else claims it, or NULL if it does not. */
const char *state_host_reason(struct arena *arena, const struct host *host,
                              const struct device *device);

#endif
