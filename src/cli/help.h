#ifndef PCIWHO_CLI_HELP_H
#define PCIWHO_CLI_HELP_H

#include "cli/command.h"

/* The help for COMMAND, or for the whole program if that is NULL. */
void help_write(struct buffer *out, const struct command *command);

#endif
