/* Runs another program: no shell, a fixed environment and a time-out. */
#ifndef PCIWHO_UTIL_COMMAND_H
#define PCIWHO_UTIL_COMMAND_H

#include "util/buffer.h"

#include <stdint.h>

/*
 * Runs the NULL-terminated ARGUMENTS, whose first is an absolute path. Its standard output goes to
 * OUTPUT, or to our standard error if that is NULL. Returns NULL if it exits 0, else what happened.
 */
const char *command_run(struct arena *arena, const char *const *arguments, int32_t timeout_seconds,
                        struct buffer *output);

#endif
