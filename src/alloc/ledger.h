#ifndef PCIWHO_ALLOC_LEDGER_H
#define PCIWHO_ALLOC_LEDGER_H

#include "model/host.h"

/* Adds the ledger under the root to host->reservations. One that does not open becomes a gap. */
void ledger_add_to_host(struct run *run, struct host *host);

#endif
