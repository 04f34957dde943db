/* Says what the host does with a disk: mounts it, swaps to it, or builds on it. */
#ifndef PCIWHO_HOST_DISKS_H
#define PCIWHO_HOST_DISKS_H

#include "util/map.h"
#include "util/run.h"

/* Starts zeroed, and loads itself when it is first used. */
struct mount_table {
    bool loaded;
    struct map uses; /* from "sda1" and from "8:1", to "mounted on /" */
};

/* For the disks in these sysfs FOLDERS: "sda1 is mounted on /", or NULL if nothing shows. */
const char *disks_describe_use(struct run *run, struct mount_table *mounts,
                               const string_list *folders);

#endif
