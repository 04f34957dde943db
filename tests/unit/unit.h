/* libcheck tests that register themselves, and what most of them need. */
#ifndef PCIWHO_TESTS_UNIT_H
#define PCIWHO_TESTS_UNIT_H

#include "util/run.h"

#include <check.h>
#include <stdint.h>

struct unit_test {
    TTest test;
    int rounds;
    struct unit_test *next;
};

void unit_register(struct unit_test *test);

/* A test that runs ROUNDS times, with _i from 0: for the rows of a table, or for seeds. */
#define TEST_LOOP(name, rounds)                                                                    \
    static void name(int _i);                                                                      \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static struct unit_test entry = {{#name, name, __FILE__, __LINE__}, (rounds), NULL};       \
        unit_register(&entry);                                                                     \
    }                                                                                              \
    static void name(int _i __attribute__((unused)))

#define TEST(name) TEST_LOOP(name, 1)

/* The test's own run, whose root is an empty folder. It is closed when the test ends. */
struct run *unit_run(void);
struct arena *unit_arena(void);

/* Writes a file under that root, with the folders above it, and returns its full path. */
const char *unit_write(const char *path, const char *text);
const char *unit_write_bytes(const char *path, const void *bytes, size_t length);

/* The next number below LIMIT in the sequence that *STATE seeds; the same on every system. */
uint32_t unit_random(uint64_t *state, uint32_t limit);

/* For main.c: each test's root is made inside SCRATCH. */
void unit_use_scratch(const char *scratch);
void unit_teardown(void);

#endif
