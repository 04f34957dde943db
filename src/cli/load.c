/* The pipeline that every command starts with: devices, details, claims, the join, states. */
#include "cli/command.h"

#include "alloc/config.h"
#include "alloc/ledger.h"
#include "host/use.h"
#include "model/state.h"
#include "pci/fake.h"
#include "pci/from_file.h"
#include "pci/live_libpci.h"
#include "pci/names.h"
#include "pci/prtconf.h"
#include "pci/sysfs.h"
#include "util/text.h"
#include "vm/vm.h"

#include <sys/utsname.h>

static bool read_live(struct run *run, const struct options *options, struct host *host)
{
    struct utsname system;
    const bool libpci = text_is(options->access, "libpci");
    if (uname(&system) < 0 || text_is(system.sysname, "Linux") || *run->root ||
        text_is(options->access, "sysfs"))
        return libpci ? libpci_read_sysfs(run, host) : sysfs_read_devices(run, host);
    if (text_is(system.sysname, "SunOS") && !libpci)
        return prtconf_read_live(run, host);
    return libpci_read_native(run, host);
}

static bool index_devices(struct run *run, struct host *host)
{
    const struct device *twin = host_index(&run->arena, host);
    return !twin || run_fail(run, NULL, 0, "two devices have the id %s", twin->id);
}

/* A config of the user's replaces the one in a snapshot, and what that made of the devices. */
static bool read_config(struct run *run, const struct options *options, struct host *host)
{
    struct config config = {0};
    if (options->from && !options->root && !options->config)
        return true;
    if (!config_load(run, options->config, &config))
        return false;
    if (!options->config && !config.variants.count && !config.fakes.count &&
        host->config.variants.count)
        return true;
    if (host->config.variants.count) {
        EACH_DEVICE (device, &host->devices)
            device->variant = device->type = NULL;
    }
    host->config = config;
    return !fake_add_devices(&run->arena, host) || index_devices(run, host);
}

static void forget_owners(struct host *host)
{
    host->owners_read = false;
    host->assignments.count = 0;
    host->reservations.count = 0;
    host->gaps.count = 0;
}

static bool read_owners(struct run *run, const struct options *options, struct host *host)
{
    const struct vm_request request = {!options->from || options->root, options->vms,
                                       options->node};
    if (options->no_vms) {
        forget_owners(host);
    } else if (request.default_places || request.paths.count) {
        host->owners_read = true;
        if (request.default_places)
            ledger_add_to_host(run, host);
        if (!vm_read_sources(run, host, &request))
            return false;
    }
    vm_join(run, host);
    vm_warn_of_gaps(run, host);
    return true;
}

bool load_host(struct run *run, const struct options *options, uint32_t needs, struct host *host)
{
    if (options->from ? !from_file_read(run, options->from, host)
                      : !read_live(run, options, host) || !index_devices(run, host))
        return false;
    if (!read_config(run, options, host))
        return false;
    host_apply_variants(host);
    if (host->from_sysfs)
        sysfs_read_details(run, host, needs);
    else
        host_link_details(&run->arena, host);
    if (needs & NEED_HOST_USE)
        host_use_read(run, host);
    if (needs & NEED_NAMES & ~host->loaded)
        names_look_up(run, host);
    /* A --vms that cannot be opened is an error even when no field shows owners. */
    if ((needs & NEED_OWNERS || options->vms.count) && !read_owners(run, options, host))
        return false;
    if ((needs & NEED_STATE) == NEED_STATE)
        host_decide_states(&run->arena, host, NULL);
    return true;
}
