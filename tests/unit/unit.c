#include "unit.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PATH_SIZE = 4096 };

static const char *scratch_folder;
static char root[PATH_SIZE];
static struct run current_run;
static bool run_is_open;

void unit_use_scratch(const char *scratch)
{
    scratch_folder = scratch;
}

struct run *unit_run(void)
{
    if (!run_is_open) {
        snprintf(root, sizeof root, "%s/XXXXXX", scratch_folder);
        ck_assert_ptr_nonnull(mkdtemp(root));
        run_is_open = true;
        ck_assert(run_open(&current_run, root));
    }
    return &current_run;
}

struct arena *unit_arena(void)
{
    return &unit_run()->arena;
}

void unit_teardown(void)
{
    if (run_is_open)
        run_close(&current_run);
    run_is_open = false;
}

static void make_folders_above(char *path)
{
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        ck_assert(mkdir(path, S_IRWXU) == 0 || errno == EEXIST);
        *slash = '/';
    }
}

const char *unit_write_bytes(const char *path, const void *bytes, size_t length)
{
    struct arena *arena = unit_arena();
    char *full_path = arena_printf(arena, "%s/%s", root, path);
    make_folders_above(full_path);
    FILE *file = fopen(full_path, "wb");
    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, length, file), length);
    ck_assert_int_eq(fclose(file), 0);
    return full_path;
}

const char *unit_write(const char *path, const char *text)
{
    return unit_write_bytes(path, text, strlen(text));
}

/* SplitMix64, whose neighbouring seeds give unrelated sequences. */
uint32_t unit_random(uint64_t *state, uint32_t limit)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111ebU;
    return (uint32_t)((mixed ^ (mixed >> 31)) % limit);
}
