/* Taking the master's settings and a fresh pillar into a run. */
#include "states/engine/settings.h"

#include "common/base/text.h"
#include "states/facts/data.h"
#include "states/facts/pillar.h"
#include "states/job/opts.h"

int run_take_master_settings(struct state_run *run, struct err *err)
{
    static const char *const overriding[] = {
        "renderer",
        "failhard",
        "state_top",
        "state_top_saltenv",
        "nodegroups",
        "state_auto_order",
        "file_roots",
        "top_file_merging_strategy",
        "env_order",
        "default_top",
        "jinja_env",
        "jinja_sls_env",
        "jinja_lstrip_blocks",
        "jinja_trim_blocks",
    };
    struct upstream *upstream = run->job->upstream;
    struct value *opts = run->job->opts;
    struct value *master;
    if (!upstream->ask || dict_flag(opts, "local_state", false))
        return 0;
    if (upstream->ask(upstream, run->arena, "_master_opts", dict_new(run->arena), &master, err) < 0)
        return err_note(err, "asking the master for its settings");
    for (size_t index = 0; index < ARRAY_LENGTH(overriding); index++) {
        struct value *value = dict_get(master, overriding[index]);
        if (value)
            dict_set(opts, overriding[index], value);
    }
    if (dict_flag(master, "state_events", false))
        dict_set_bool(opts, "state_events", true);
    return 0;
}

int run_take_pillar(struct state_run *run, struct value *pillar, struct err *err)
{
    const struct value *errors = dict_get(pillar, "_errors");
    if (value_truthy(errors) && !run->job->ignores_pillar_errors) {
        run->pillar_errors = errors;
        return err_set(err, "%s", text_join(err->arena, errors, "\n"));
    }
    run->job->pillar = pillar;
    return 0;
}

int run_reload_pillar(struct state_run *run, struct err *err)
{
    struct job *job = run->job;
    const struct value *opts = job->opts;
    struct pillar_query query = { job, dict_text(opts, "saltenv", NULL), dict_text(opts, "pillarenv", NULL),
                                  run->pillar_override };
    struct value *pillar;
    if (pillar_fetch(job->arena, &query, &pillar, err) < 0)
        return -1;
    if (run->pillar_override &&
        data_merge(job->arena, pillar, run->pillar_override, opts_text(opts, "pillar_source_merging_strategy"),
                   opts_flag(opts, "pillar_merge_lists"), &pillar, err) < 0)
        return -1;
    return run_take_pillar(run, pillar, err);
}
