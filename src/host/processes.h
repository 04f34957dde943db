/* The device nodes that running processes hold open, from proc/PID/fd. It opens none of them. */
#ifndef PCIWHO_HOST_PROCESSES_H
#define PCIWHO_HOST_PROCESSES_H

#include "util/run.h"

struct process {
    int32_t pid;
    string_list nodes; /* each from "/dev/" on: "/dev/vfio/12" */
    bool listed;       /* false if its fd folder is missing or unreadable */
};

struct process_list {
    VEC(struct process) processes; /* by pid; only those with a node, or not listed */
    bool proc_missing;             /* the root has no proc folder */
    struct problem unseen;         /* has a cause if some processes could not be looked at */
};

/* Scans once a run, however often it is asked. */
const struct process_list *processes_scan(struct run *run);

#endif
