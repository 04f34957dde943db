#include "host/processes.h"

#include "util/files.h"
#include "util/text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* The kernel gives the first PID namespace this fixed number. */
#define INITIAL_PID_NAMESPACE "pid:[4026531836]"

static void note_unseen(struct run *run, struct process_list *list, const char *path, int error)
{
    if (!list->unseen.cause)
        list->unseen = (struct problem){
            run_path(run, path), 0, arena_printf(&run->arena, "cannot read: %s", strerror(error)),
            error_is_denial(error)};
}

static bool is_common_node(const char *node)
{
    return text_is(node, "/dev/null") || text_after(node, "/dev/pts/") ||
           text_after(node, "/dev/shm/");
}

static void scan_process(struct run *run, struct process_list *list, int32_t pid)
{
    struct arena scratch = {0};
    string_list fds = {0};
    const char *folder = arena_printf(&scratch, "proc/%" PRId32 "/fd", pid);
    int error = folder_list(&scratch, run->root_fd, folder, &fds);
    struct process process = {.pid = pid};
    for (size_t i = 0; i < fds.count; i++) {
        char target[PATH_SIZE];
        if (!file_link(run, folder, fds.items[i], target)) {
            /* Without CAP_SYS_PTRACE even root can list the folder and not read its links. */
            error = error_is_denial(errno) ? errno : error;
            continue;
        }
        /* A process in a chroot has its nodes under that folder. */
        const char *node = strstr(target, "/dev/");
        if (node && !is_common_node(node))
            VEC_PUSH(&run->arena, &process.nodes,
                     arena_strndup(&run->arena, node, strcspn(node, " ")));
    }
    process.listed = !error;
    if (error && error != ENOENT && error != ESRCH)
        note_unseen(run, list, folder, error);
    if (process.nodes.count || !process.listed)
        VEC_PUSH(&run->arena, &list->processes, process);
    arena_free(&scratch);
}

/* A container's proc, or one mounted with hidepid, lists cleanly and leaves processes out. */
static void check_complete(struct run *run, struct process_list *list)
{
    char target[PATH_SIZE];
    const char *namespace = file_link(run, "proc/self/ns/pid", NULL, target);
    if (!namespace || list->unseen.cause)
        return;
    if (!file_exists(run, "proc/1", NULL))
        note_unseen(run, list, "proc/1", EACCES);
    else if (!*run->root && !text_is(namespace, INITIAL_PID_NAMESPACE))
        list->unseen = (struct problem){
            run_path(run, "proc"), 0,
            "it shows only this container's processes; run in the host's PID namespace", false};
}

static int compare_pids(const void *a, const void *b)
{
    return COMPARE(((const struct process *)a)->pid, ((const struct process *)b)->pid);
}

const struct process_list *processes_scan(struct run *run)
{
    if (run->processes)
        return run->processes;
    struct process_list *list = arena_alloc(&run->arena, sizeof *list);
    string_list names = {0};
    const int error = folder_list(&run->arena, run->root_fd, "proc", &names);
    list->proc_missing = error == ENOENT;
    if (error && !list->proc_missing)
        note_unseen(run, list, "proc", error);
    else if (!*run->root && !names.count)
        list->unseen = (struct problem){"/proc", 0, "it is not mounted", false};
    for (size_t i = 0; i < names.count; i++)
        if (text_decimal(names.items[i]) > 0)
            scan_process(run, list, text_decimal(names.items[i]));
    VEC_SORT(&list->processes, compare_pids);
    check_complete(run, list);
    run->processes = list;
    return list;
}
