/*
 * A snapshot holds a host's facts, not its answers: the join and the state rules run again on
 * them, so that every command replays. output/snapshot.c writes it, and pciwho(5) describes it.
 */
#ifndef PCIWHO_PCI_SNAPSHOT_H
#define PCIWHO_PCI_SNAPSHOT_H

#include "model/host.h"
#include "util/json_read.h"

#define SNAPSHOT_FORMAT "pciwho-snapshot"
enum { SNAPSHOT_VERSION = 1 };

bool snapshot_read(struct json_document *document, struct host *host);

#endif
