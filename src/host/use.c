/* Idle has to be shown. Whatever cannot be looked at leaves the device with the host. */
#include "host/use.h"

#include "host/disks.h"
#include "host/offspring.h"
#include "host/processes.h"
#include "util/files.h"
#include "util/input.h"
#include "util/text.h"

#include <inttypes.h>
#include <string.h>

enum { INTERFACE_UP = 0x1, VENDOR_NVIDIA = 0x10de };

struct open_node {
    const char *path;
    int32_t pid;
};

struct evidence {
    struct run *run;
    struct mount_table mounts;
    const struct process_list *processes; /* NULL until a device needs them */
    struct map open_nodes;                /* by the node's last component */
    struct map open_families;             /* the same, less the number: "nvidia" for nvidia0 */
};

static const char *interface_use(struct run *run, const char *folder)
{
    char buffer[ATTRIBUTE_SIZE];
    const char *name = path_base(folder);
    const char *master = file_link_name(run, folder, "master");
    if (master)
        return arena_printf(&run->arena, "%s is in %s", name, master);
    const int32_t flags = text_hex(file_attribute(run, folder, "flags", buffer), INT32_MAX);
    const char *operation = file_attribute(run, folder, "operstate", buffer);
    if ((flags != NO_VALUE && flags & INTERFACE_UP) || text_is(operation, "up"))
        return arena_printf(&run->arena, "%s is up", name);
    /* operstate says "down" also when only the cable is out, so it decides just in a capture. */
    if (flags != NO_VALUE || (text_is(operation, "down") && !file_exists(run, folder, "flags")))
        return NULL;
    return arena_printf(&run->arena, "%s cannot be shown to be down", name);
}

static void index_open_nodes(struct evidence *evidence)
{
    struct arena *arena = &evidence->run->arena;
    if (evidence->processes)
        return;
    evidence->processes = processes_scan(evidence->run);
    /* Backwards, so that the lowest pid is the one that stays. */
    for (size_t i = evidence->processes->processes.count; i-- > 0;) {
        const struct process *process = &evidence->processes->processes.items[i];
        for (size_t j = 0; j < process->nodes.count; j++) {
            struct open_node *node = arena_alloc(arena, sizeof *node);
            *node = (struct open_node){process->nodes.items[j], process->pid};
            const char *name = path_base(node->path);
            map_put(arena, &evidence->open_nodes, name, node);
            map_put(arena, &evidence->open_families,
                    arena_strndup(arena, name, strcspn(name, DIGITS)), node);
        }
    }
}

static int32_t nvidia_minor(struct run *run, const struct device *device)
{
    struct input input;
    int32_t minor = NO_VALUE;
    input_load(&input, run,
               arena_printf(&run->arena, "proc/driver/nvidia/gpus/%s/information",
                            path_base(device->sysfs_path)),
               CONFIG_LIMIT_MIB);
    struct lines lines = input_lines(&input);
    for (char *line = NULL; (line = lines_next(&lines));)
        if (text_after(line, "Device Minor:"))
            minor = text_decimal(text_trim(line + strlen("Device Minor:")));
    input_close(&input);
    return minor;
}

/*
 * Some drivers put no node below the device. NVIDIA's says which is whose; for the rest, any open
 * node that is named after the driver might be this device's.
 */
static const struct open_node *find_detached_node(const struct evidence *evidence,
                                                  const struct device *device)
{
    const int32_t minor =
        text_is(device->driver, "nvidia") ? nvidia_minor(evidence->run, device) : NO_VALUE;
    if (minor != NO_VALUE)
        return map_get(&evidence->open_nodes,
                       arena_printf(&evidence->run->arena, "nvidia%" PRId32, minor));
    return map_get(&evidence->open_families, device->driver);
}

static const char *process_use(struct evidence *evidence, const struct device *device,
                               const string_list *nodes)
{
    struct arena *arena = &evidence->run->arena;
    const struct open_node *open = NULL;
    index_open_nodes(evidence);
    for (size_t i = 0; !open && i < nodes->count; i++)
        open = map_get(&evidence->open_nodes, path_base(nodes->items[i]));
    if (!open && evidence->open_nodes.count)
        open = find_detached_node(evidence, device);
    if (open) {
        char buffer[ATTRIBUTE_SIZE];
        const char *name = file_attribute(
            evidence->run, arena_printf(arena, "proc/%" PRId32, open->pid), "comm", buffer);
        return arena_printf(arena, "%s is open in %s (pid %" PRId32 ")", open->path,
                            name ? name : "a process", open->pid);
    }
    if (evidence->processes->proc_missing || evidence->processes->unseen.cause)
        return arena_printf(arena, "bound to %s, and not every process can be seen to show it idle",
                            device->driver);
    return NULL;
}

static bool is_used_through_nodes(const struct device *device)
{
    const bool nvswitch =
        device_in_class(device, 0x0680, 4) && device->identity.vendor == VENDOR_NVIDIA;
    return device_is_gpu(device) || nvswitch || device_in_class(device, 0x0401, 4) ||
           device_in_class(device, 0x0403, 4);
}

static const char *sysfs_use(struct evidence *evidence, struct device *device,
                             const struct offspring *offspring)
{
    struct run *run = evidence->run;
    char buffer[ATTRIBUTE_SIZE];
    const char *use = disks_describe_use(run, &evidence->mounts, &offspring->disks);
    device->disk_in_use = use != NULL;
    for (size_t i = 0; !use && i < offspring->interfaces.count; i++)
        use = interface_use(run, offspring->interfaces.items[i]);
    if (use)
        return use;
    if (offspring->disks.count)
        return arena_printf(&run->arena, "the host driver %s serves the disk %s from it",
                            device->driver, path_base(offspring->disks.items[0]));
    if (device_is_gpu(device) &&
        text_is(file_attribute(run, device->sysfs_path, "boot_vga", buffer), "1"))
        return "it is the boot console";
    return device->mdevs.count
               ? arena_printf(&run->arena, "it carries the mdev %s", device->mdevs.items[0].uuid)
               : NULL;
}

static void examine(struct evidence *evidence, struct device *device)
{
    struct arena scratch = {0};
    struct arena *arena = &evidence->run->arena;
    const struct offspring offspring = offspring_find(evidence->run, &scratch, device->sysfs_path);
    /* A NIC that shows no interface has it in a container's namespace, or is driven by DPDK. */
    const bool is_nic = device_in_class(device, 0x02, 2) && offspring.interfaces.count;
    const bool can_be_idle = !offspring.incomplete && (is_nic || is_used_through_nodes(device));
    for (size_t i = 0; i < offspring.interfaces.count; i++)
        VEC_PUSH(arena, &device->interfaces,
                 arena_strdup(arena, path_base(offspring.interfaces.items[i])));
    device->host_use = sysfs_use(evidence, device, &offspring);
    /* RDMA and PTP use a NIC through nodes, also while its interfaces are down. */
    if (!device->host_use && can_be_idle && (!is_nic || offspring.nodes.count))
        device->host_use = process_use(evidence, device, &offspring.nodes);
    device->idle = can_be_idle && !device->host_use;
    arena_free(&scratch);
}

void host_use_read(struct run *run, struct host *host)
{
    struct evidence evidence = {.run = run};
    host->loaded |= NEED_HOST_USE;
    EACH_DEVICE (device, &host->devices)
        if (device->sysfs_path && device_has_host_driver(device) && !device_is_bridge(device))
            examine(&evidence, device);
}
