#include "alloc/store.h"

#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The ledger itself cannot be the lock, since every write replaces it. */
#define LOCK_PATH LEDGER_PATH ".lock"
#define DRAFT_PATH LEDGER_PATH ".new"

/* Anyone may list, so anyone may read the ledger; a reader who could lock could stall writers. */
enum { FOLDER_MODE = 0755, LEDGER_MODE = 0644, LOCK_MODE = 0600 };

static bool fail_errno(struct run *run, const char *path, const char *action)
{
    const int error = errno;
    return run_fail(run, run_path(run, path), 0, "cannot %s: %s%s", action, strerror(error),
                    error == EACCES ? " (run as root)" : "");
}

/* Makes the name PATH survive a power cut. */
static bool sync_name(struct run *run, const char *path)
{
    const char *folder = path_folder(&run->arena, path);
    const int fd = openat(run->root_fd, folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(run, folder, "open");
    /* EINVAL is a file system that has no way to sync a folder. */
    const bool synced = fsync(fd) == 0 || errno == EINVAL || fail_errno(run, folder, "sync");
    close(fd);
    return synced;
}

static bool make_folders_above(struct run *run, const char *path)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        const char *folder = arena_strndup(&run->arena, path, (size_t)(slash - path));
        const mode_t mask = umask(0);
        const bool made = mkdirat(run->root_fd, folder, FOLDER_MODE) == 0;
        umask(mask);
        if (!made && errno != EEXIST)
            return fail_errno(run, folder, "create");
        if (made && !sync_name(run, folder))
            return false;
    }
    return true;
}

int store_lock(struct run *run)
{
    if (!make_folders_above(run, LOCK_PATH))
        return -1;
    const int fd =
        openat(run->root_fd, LOCK_PATH, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, LOCK_MODE);
    if (fd < 0) {
        fail_errno(run, LOCK_PATH, "open");
        return -1;
    }
    struct flock whole_file = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    while (fcntl(fd, F_SETLKW, &whole_file) != 0) {
        if (errno != EINTR) {
            fail_errno(run, LOCK_PATH, "lock");
            close(fd);
            return -1;
        }
    }
    return fd;
}

static bool write_draft(struct run *run, struct buffer *text)
{
    /* A killed writer may have left one. */
    unlinkat(run->root_fd, DRAFT_PATH, 0);
    const int fd =
        openat(run->root_fd, DRAFT_PATH, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, LEDGER_MODE);
    if (fd < 0)
        return fail_errno(run, DRAFT_PATH, "create");
    errno = buffer_drain(text, fd);
    if (errno || fchmod(fd, LEDGER_MODE) != 0 || fsync(fd) != 0) {
        fail_errno(run, LEDGER_PATH, "write");
        close(fd);
        return false;
    }
    return close(fd) == 0 || fail_errno(run, LEDGER_PATH, "write");
}

bool store_save(struct run *run, const struct ledger *ledger)
{
    struct buffer text = {0};
    ledger_format(ledger, &text);
    const bool replaced = write_draft(run, &text) &&
                          (renameat(run->root_fd, DRAFT_PATH, run->root_fd, LEDGER_PATH) == 0 ||
                           fail_errno(run, LEDGER_PATH, "replace"));
    buffer_free(&text);
    if (!replaced)
        unlinkat(run->root_fd, DRAFT_PATH, 0);
    return replaced && sync_name(run, LEDGER_PATH);
}
