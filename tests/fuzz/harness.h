/* What the fuzz targets share. Each fuzz_*.c is one program. */
#ifndef PCIWHO_FUZZ_HARNESS_H
#define PCIWHO_FUZZ_HARNESS_H

#include "model/host.h"

#include <stdlib.h>

/* Parsers that take a path read it from this folder, which is made in the current one. */
#define FUZZ_ROOT "fuzz-root"

/* Unlike assert, no build flag turns it off. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_open(struct run *run);
/* Writes the file PATH under FUZZ_ROOT, and returns its path from the current folder. */
const char *fuzz_write(struct run *run, const char *path, const void *bytes, size_t size);
/* Fills HOST with the few devices that the samples in fixtures/vms name. */
void fuzz_host(struct run *run, struct host *host);
/* Joins HOST and decides its states, and aborts if a device is free that is not known to be. */
void fuzz_join(struct run *run, struct host *host);

#endif
