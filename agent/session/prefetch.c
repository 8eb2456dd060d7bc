/* A run's sources are known before its first state, so the master is asked for their hashes all at once. */
#include "agent/session/master.h"
#include "common/base/text.h"
#include "states/engine/run.h"

struct prefetch {
    uint64_t host_changes;
};

static int expect_sources(struct state_run *run, struct err *err)
{
    struct upstream *upstream = run->job->upstream;
    if (!master_channel(upstream) || run->mock)
        return 0;
    JOB_CACHE(run->job, struct prefetch)->host_changes = run->job->host_changes;
    LIST_EACH (low, run->chunks) {
        const struct value *source = dict_get(low, "source");
        /* Of several sources, the later ones are asked for only if the first is missing. */
        if (value_is(source, V_LIST))
            source = list_at(source, 0);
        const char *url = value_text(source);
        const char *path = url ? text_after(url, "salt://") : NULL;
        if (path && !strchr(path, '?') && !value_is_text(dict_get(low, "fun"), "recurse"))
            master_expect_file(upstream, dict_text(low, "saltenv", dict_text(low, "__env__", "base")), path);
    }
    return 0;
}

/* On the master's own host, a state may have changed what the master serves. */
static void check_freshness(struct state_run *run, const struct value *low)
{
    struct channel *channel = master_channel(run->job->upstream);
    if (channel && JOB_CACHE(run->job, struct prefetch)->host_changes != run->job->host_changes)
        channel_forget_expected(channel);
}

static void forget_sources(struct state_run *run)
{
    if (master_channel(run->job->upstream))
        channel_forget_expected(master_channel(run->job->upstream));
}

static const struct run_observer prefetch_observers[] = {
    { "prefetch", .begin = expect_sources, .state_begin = check_freshness, .end = forget_sources },
};
REGISTER_RUN_OBSERVERS(prefetch_observers);
