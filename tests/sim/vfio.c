/* The VFIO ioctls of a hot reset. The nodes are plain files, and a device's is its own folder. */
#include "sim.h"

#include "model/address.h"
#include "util/files.h"
#include "util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/vfio.h>

/* As in Linux, a reset reaches every function behind the device's bridge. */
static string_list functions_beside(struct arena *arena, const char *path)
{
    string_list names = {0};
    string_list functions = {0};
    struct address address;
    folder_list(arena, AT_FDCWD, sim_path(arena, "%s", path_folder(arena, path)), &names);
    for (size_t i = 0; i < names.count; i++)
        if (address_parse(names.items[i], &address))
            VEC_PUSH(arena, &functions, names.items[i]);
    return functions;
}

static const char *group_of(struct arena *arena, const char *function)
{
    return sim_link_name(arena, sim_path(arena, "sys/bus/pci/devices/%s/iommu_group", function));
}

static int describe_reset(struct arena *arena, const char *path,
                          struct vfio_pci_hot_reset_info *info)
{
    const string_list functions = functions_beside(arena, path);
    if (info->argsz < sizeof *info + functions.count * sizeof info->devices[0])
        return -ENOSPC;
    info->count = (uint32_t)functions.count;
    for (size_t i = 0; i < functions.count; i++) {
        struct address address;
        address_parse(functions.items[i], &address);
        info->devices[i] = (struct vfio_pci_dependent_device){
            .group_id = (uint32_t)text_decimal(group_of(arena, functions.items[i])),
            .segment = (uint16_t)address.domain,
            .bus = address.bus,
            .devfn = (uint8_t)(address.slot << 3 | address.function)};
    }
    return 0;
}

static bool owns_group(struct arena *arena, const struct vfio_pci_hot_reset *reset,
                       const char *group)
{
    for (uint32_t i = 0; i < reset->count; i++)
        if (text_is(group, sim_link_name(arena, arena_printf(arena, "/proc/self/fd/%d",
                                                             reset->group_fds[i]))))
            return true;
    return false;
}

static int reset_bus(struct arena *arena, const char *path, const struct vfio_pci_hot_reset *reset)
{
    const string_list functions = functions_beside(arena, path);
    for (size_t i = 0; i < functions.count; i++)
        if (!owns_group(arena, reset, group_of(arena, functions.items[i])))
            return -EINVAL;
    for (size_t i = 0; i < functions.count; i++)
        sim_log("hot-reset %s", functions.items[i]);
    return 0;
}

int sim_vfio_ioctl(struct arena *arena, const char *path, unsigned long request, void *argument)
{
    switch (request) {
    case VFIO_GROUP_SET_CONTAINER:
    case VFIO_SET_IOMMU:
        return 0;
    case VFIO_GROUP_GET_DEVICE_FD:
        return open(sim_path(arena, "sys/bus/pci/devices/%s", (const char *)argument), O_RDONLY);
    case VFIO_DEVICE_GET_PCI_HOT_RESET_INFO:
        return describe_reset(arena, path, argument);
    case VFIO_DEVICE_PCI_HOT_RESET:
        return reset_bus(arena, path, argument);
    default:
        return -ENOTTY;
    }
}
