#include "alloc/binding.h"

#include "util/files.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#define PCI_BUS "sys/bus/pci"
#define PCI_DRIVERS PCI_BUS "/drivers"
#define VFIO_PCI "vfio-pci"

enum { BIND_WAIT_MS = 1000, POLL_MS = 20 };

const char *sysfs_write(struct change *change, const char *folder, const char *name,
                        const char *text)
{
    struct run *run = change->run;
    const char *path = arena_printf(&run->arena, "%s/%s", folder, name);
    if (!change_step(change, "write \"%s\" to %s", text, run_path(run, path)))
        return NULL;
    const char *line = arena_printf(&run->arena, "%s\n", text);
    const int fd = openat(run->root_fd, path,
                          O_WRONLY | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    const ssize_t wrote = fd < 0 ? -1 : write(fd, line, strlen(line));
    const int error = wrote < 0 ? errno : EIO;
    if (fd >= 0)
        close(fd);
    if (wrote == (ssize_t)strlen(line))
        return NULL;
    return arena_printf(&run->arena, "cannot write %s: %s", run_path(run, path), strerror(error));
}

/* By name and not through the device's driver link, which in a copied tree can leave the root. */
static const char *tell_driver(struct change *change, const char *driver, const char *action,
                               const struct device *device)
{
    return sysfs_write(change, arena_printf(&change->run->arena, PCI_DRIVERS "/%s", driver), action,
                       address_format(device->address).text);
}

static void reread_driver(struct change *change, struct device *device)
{
    if (!change->dry_run)
        device_set_driver(device, file_link_name(change->run, device->sysfs_path, "driver"));
}

static const char *unbind(struct change *change, struct device *device)
{
    const char *failure = tell_driver(change, device->driver, "unbind", device);
    if (!failure)
        device_set_driver(device, NULL);
    return failure;
}

/* A write to drivers_probe succeeds even when the driver turns the device down. */
static const char *await_driver(struct change *change, struct device *device, const char *driver)
{
    if (change->dry_run)
        return NULL;
    for (int waited = 0; waited <= BIND_WAIT_MS; waited += POLL_MS) {
        reread_driver(change, device);
        if (text_is(device->driver, driver))
            return NULL;
        poll(NULL, 0, POLL_MS);
    }
    return arena_printf(&change->run->arena, "%s did not take %s; the kernel log may say why",
                        driver, address_format(device->address).text);
}

bool binding_is_needed(const struct device *device)
{
    return !device->fake && !device->vfio;
}

const char *binding_override(struct change *change, const struct device *device)
{
    char value[ATTRIBUTE_SIZE];
    if (!change->live || device->fake)
        return NULL;
    const char *name = file_attribute(change->run, device->sysfs_path, "driver_override", value);
    return !name || !*name || text_is(name, "(null)") ? NULL
                                                      : arena_strdup(&change->run->arena, name);
}

const char *binding_check_vfio_loaded(struct change *change)
{
    if (file_is_folder(change->run, PCI_DRIVERS, VFIO_PCI))
        return NULL;
    return arena_printf(&change->run->arena, "%s is missing: run `modprobe " VFIO_PCI "` first",
                        run_path(change->run, PCI_DRIVERS "/" VFIO_PCI));
}

/* driver_override names this one device, where new_id would take every card like it. */
const char *binding_take(struct change *change, struct device *device)
{
    if (!binding_is_needed(device))
        return NULL;
    const char *failure = binding_check_vfio_loaded(change);
    if (!failure)
        failure = sysfs_write(change, device->sysfs_path, "driver_override", VFIO_PCI);
    if (failure)
        return failure;
    /* At boot a host driver can bind at any moment, up to the write of the override. */
    reread_driver(change, device);
    if (device->vfio)
        return NULL;
    if (device->driver)
        failure = unbind(change, device);
    if (!failure)
        failure =
            sysfs_write(change, PCI_BUS, "drivers_probe", address_format(device->address).text);
    return failure ? failure : await_driver(change, device, VFIO_PCI);
}

static bool was_on_vfio(const struct ledger_entry *entry)
{
    struct device before = {0};
    device_set_driver(&before, entry->old_driver);
    return before.vfio;
}

const char *binding_let_go(struct change *change, struct device *device,
                           const struct ledger_entry *entry)
{
    if (!change->live || device->fake || was_on_vfio(entry))
        return NULL;
    const char *failure = NULL;
    if (text_compare(binding_override(change, device), entry->old_override) != 0)
        failure = sysfs_write(change, device->sysfs_path, "driver_override",
                              entry->old_override ? entry->old_override : "");
    reread_driver(change, device);
    return failure || !device->vfio ? failure : unbind(change, device);
}

const char *binding_give_back(struct change *change, struct device *device,
                              const struct ledger_entry *entry)
{
    if (!change->live || device->fake || device->driver || !entry->old_driver)
        return NULL;
    /* A probe would give it to the first driver that matches, which may be another. */
    const char *failure = tell_driver(change, entry->old_driver, "bind", device);
    return failure ? failure : await_driver(change, device, entry->old_driver);
}
