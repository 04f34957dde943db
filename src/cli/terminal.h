#ifndef PCIWHO_CLI_TERMINAL_H
#define PCIWHO_CLI_TERMINAL_H

#include "output/grid.h"

/* What standard output can show. A pipe has no colour, and no width unless COLUMNS gives one. */
struct terminal terminal_detect(void);

#endif
