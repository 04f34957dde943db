#include "cli/command.h"

#include "output/reports.h"
#include "util/text.h"

static enum status run_diff(struct invocation *invocation)
{
    const uint32_t needs = NEED_OWNERS | NEED_GROUP | NEED_SERIAL;
    const struct options *options = invocation->options;
    /* The other options describe the host as it is now, so they apply to NEW alone. */
    const struct options old_options = {.from = options->operands.items[0],
                                        .no_vms = options->no_vms};
    struct options new_options = *options;
    struct host before = {0};
    struct host after = {0};
    if (options->operands.count > 1 && options->from)
        return command_end(invocation, STATUS_USAGE, "NEW and --from exclude each other");
    if (options->operands.count > 1)
        new_options.from = options->operands.items[1];
    if (!load_host(invocation->run, &old_options, needs, &before) ||
        !load_host(invocation->run, &new_options, needs, &after))
        return STATUS_FAILED;
    const change_list changes = diff_hosts(&invocation->run->arena, &before, &after);
    if (text_is(options->format, "json"))
        write_changes_json(&invocation->out, &changes);
    else
        write_changes_text(&invocation->out, &invocation->run->arena, &changes);
    return changes.count ? STATUS_NO : STATUS_OK;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "OLD [NEW]",
    .summary = "compare a saved host with another, or with this one",
    .takes = TAKES_SOURCE | TAKES_NO_VMS | TAKES_FORMAT,
    .min_operands = 1,
    .max_operands = 2,
    .formats = (const char *const[]){"text", "json", NULL},
    .run = run_diff,
};
