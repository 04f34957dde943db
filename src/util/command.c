#include "util/command.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { POLL_MS = 5 };

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* The child leads its own process group, so that a time-out ends its children too. */
static int spawn(struct arena *arena, const char *const *arguments, int output_fd, pid_t *child)
{
    char path[] = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
    char locale[] = "LC_ALL=C";
    char *const environment[] = {path, locale, NULL};
    VEC(char *) copies = {0};
    do
        VEC_PUSH(arena, &copies, arena_strdup(arena, *arguments));
    while (*arguments++);

    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t ignored_here;
    sigemptyset(&ignored_here);
    sigaddset(&ignored_here, SIGPIPE);
    sigaddset(&ignored_here, SIGXFSZ);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored_here);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
    const int error =
        posix_spawn(child, copies.items[0], &actions, &attributes, copies.items, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Waits a moment for output on *FD, and closes it at its end. With no *FD it only waits. */
static void collect(int *fd, struct buffer *output)
{
    char chunk[16384];
    if (poll(&(struct pollfd){.fd = *fd, .events = POLLIN}, 1, POLL_MS) <= 0)
        return;
    const ssize_t got = read(*fd, chunk, sizeof chunk);
    if (got > 0) {
        buffer_append(output, chunk, (size_t)got);
    } else {
        close(*fd);
        *fd = -1;
    }
}

static const char *await(struct arena *arena, pid_t child, int *fd, int32_t timeout_seconds,
                         struct buffer *output)
{
    const int64_t deadline = now_ms() + (int64_t)timeout_seconds * 1000;
    int status = 0;
    pid_t ended = 0;
    while (*fd >= 0 || (ended = waitpid(child, &status, WNOHANG)) == 0) {
        if (now_ms() >= deadline) {
            /* No blocking wait: a process that is stuck in a driver outlives SIGKILL. */
            kill(-child, SIGKILL);
            return arena_printf(arena, "timed out after %" PRId32 " s", timeout_seconds);
        }
        collect(fd, output);
    }
    if (ended < 0)
        return arena_printf(arena, "could not be waited for: %s", strerror(errno));
    if (WIFSIGNALED(status))
        return arena_printf(arena, "was killed by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) ? arena_printf(arena, "exited with status %d", WEXITSTATUS(status))
                               : NULL;
}

const char *command_run(struct arena *arena, const char *const *arguments, int32_t timeout_seconds,
                        struct buffer *output)
{
    int ends[2] = {-1, STDERR_FILENO};
    pid_t child = 0;
    if (output && pipe(ends) != 0)
        return arena_printf(arena, "could not be started: %s", strerror(errno));
    const int error = spawn(arena, arguments, ends[1], &child);
    if (output)
        close(ends[1]);
    const char *failure = error ? arena_printf(arena, "could not be started: %s", strerror(error))
                                : await(arena, child, &ends[0], timeout_seconds, output);
    if (ends[0] >= 0)
        close(ends[0]);
    return failure;
}
