#include "host/disks.h"

#include "util/files.h"
#include "util/input.h"
#include "util/text.h"

#include <string.h>

#define ROOT_USE "mounted on /"

/* LUKS on LVM on RAID is three. */
enum { DEEPEST_STACK = 8 };

static void add_use(struct arena *arena, struct mount_table *mounts, const char *key, char *use)
{
    if (!map_get(&mounts->uses, key) || text_is(use, ROOT_USE))
        map_put(arena, &mounts->uses, arena_strdup(arena, key), use);
}

/* The kernel writes a space in a path as \040. */
static char *mounted_on(struct arena *arena, char *path)
{
    for (char *at = path; (at = strstr(at, "\\040")); memmove(at + 1, at + 4, strlen(at + 4) + 1))
        *at = ' ';
    return arena_printf(arena, "mounted on %s", path);
}

/* Reads the words at KEY_COLUMN and PATH_COLUMN of each line. A PATH_COLUMN of 0 means swap. */
static void load_table(struct run *run, struct mount_table *mounts, const char *path,
                       int key_column, int path_column)
{
    struct input input;
    input_load(&input, run, path, CONFIG_LIMIT_MIB);
    struct lines lines = input_lines(&input);
    for (char *line = NULL; (line = lines_next(&lines));) {
        char *words[5];
        for (size_t i = 0; i < COUNT_OF(words); i++)
            words[i] = text_word(&line);
        if (!words[key_column] || !words[path_column] || text_after(words[key_column], "0:"))
            continue;
        if (key_column || text_after(words[0], "/dev/"))
            add_use(&run->arena, mounts, path_base(words[key_column]),
                    path_column ? mounted_on(&run->arena, words[path_column])
                                : arena_strdup(&run->arena, "used as swap"));
    }
    input_close(&input);
}

static const char *direct_use(struct run *run, const struct mount_table *mounts, const char *folder)
{
    static const char *const aliases[] = {"dev", "dm/name"};
    const char *use = map_get(&mounts->uses, path_base(folder));
    for (size_t i = 0; !use && i < COUNT_OF(aliases); i++) {
        char buffer[ATTRIBUTE_SIZE];
        const char *alias = file_attribute(run, folder, aliases[i], buffer);
        use = alias ? map_get(&mounts->uses, alias) : NULL;
    }
    return use;
}

/* The root file system is the most telling of a controller's uses. */
static const char *better(const char *first, const char *second)
{
    return !first ||
                   (second && text_ends_with(second, ROOT_USE) && !text_ends_with(first, ROOT_USE))
               ? second
               : first;
}

/* What follows "NAME is ", or NULL. */
static const char *use_of(struct run *run, const struct mount_table *mounts, const char *folder,
                          int depth)
{
    struct arena *arena = &run->arena;
    const char *use = direct_use(run, mounts, folder);
    string_list holders = {0};
    if (!use && depth < DEEPEST_STACK)
        folder_list(arena, run->root_fd, arena_printf(arena, "%s/holders", folder), &holders);
    for (size_t i = 0; i < holders.count && !(use && text_ends_with(use, ROOT_USE)); i++) {
        const char *above =
            use_of(run, mounts, arena_printf(arena, "sys/block/%s", holders.items[i]), depth + 1);
        use = better(use, arena_printf(arena, "part of %s%s%s", holders.items[i],
                                       above ? ", which is " : "", above ? above : ""));
    }
    return use;
}

static const char *describe(struct run *run, const struct mount_table *mounts, const char *folder)
{
    const char *use = use_of(run, mounts, folder, 0);
    return use ? arena_printf(&run->arena, "%s is %s", path_base(folder), use) : NULL;
}

/* With NVMe multipath the controller has a hidden nvme0c0n1, and the disk is nvme0n1 elsewhere. */
static const char *visible_disk(struct arena *arena, const char *folder)
{
    const char *name = path_base(folder);
    const char *path = text_after(name, "nvme") ? strchr(name, 'c') : NULL;
    if (!path || !strchr(path, 'n'))
        return folder;
    return arena_printf(arena, "sys/block/%.*s%s", (int)(path - name), name, strchr(path, 'n'));
}

const char *disks_describe_use(struct run *run, struct mount_table *mounts,
                               const string_list *folders)
{
    const char *best = NULL;
    if (folders->count && !mounts->loaded) {
        mounts->loaded = true;
        load_table(run, mounts,
                   file_exists(run, "proc/mounts", NULL) ? "proc/mounts" : "proc/self/mounts", 0,
                   1);
        load_table(run, mounts, "proc/self/mountinfo", 2, 4);
        load_table(run, mounts, "proc/swaps", 0, 0);
    }
    for (size_t i = 0; i < folders->count; i++) {
        const char *disk = visible_disk(&run->arena, folders->items[i]);
        string_list parts = {0};
        best = better(best, describe(run, mounts, disk));
        folder_list_subfolders(&run->arena, run->root_fd, disk, &parts);
        for (size_t j = 0; j < parts.count; j++)
            if (text_after(parts.items[j], path_base(disk)))
                best = better(best,
                              describe(run, mounts,
                                       arena_printf(&run->arena, "%s/%s", disk, parts.items[j])));
    }
    return best;
}
