/* Tells the journal which state is at work, and which states changed something that is not a file. */
#include "common/base/text.h"
#include "states/engine/run.h"
#include "states/facts/conceal/conceal.h"
#include "states/host/journal/journal.h"
#include "states/tree/compile/graph.h"

struct observation {
    struct arena *arena; /* of the state at work */
    uint64_t host_changes, other_changes;
};

static bool changes_only_files(const struct value *low)
{
    const char *module = dict_text(low, "state", NULL);
    return text_equal(module, "file") || text_equal(module, "ini") || text_equal(module, "archive") ||
           text_equal(module, "test");
}

/* Without its name, which for a command is the command line. */
static struct value *describe(struct arena *arena, const struct value *low)
{
    struct value *state = dict_new(arena);
    dict_set(state, "function", value_printf(arena, "%s.%s", dict_text(low, "state", ""), dict_text(low, "fun", "")));
    dict_set(state, "id", dict_get(low, "__id__") ? concealed(arena, dict_get(low, "__id__")) : value_null());
    return state;
}

static void state_begin(struct state_run *run, const struct value *low)
{
    if (run->dry_run || run->outer)
        return;
    struct job *job = run->job;
    struct observation *seen = JOB_CACHE(job, struct observation);
    if (seen->arena)
        arena_free(seen->arena);
    *seen = (struct observation){ arena_scratch(job->arena), job->host_changes, journal_other_changes(job) };
    journal_enter_state(job, concealed_tag(seen->arena, chunk_tag(seen->arena, low)->text));
    if (!changes_only_files(low))
        journal_note(job, seen->arena, "started", describe(seen->arena, low), false);
}

static void state_end(struct state_run *run, const struct value *low, struct value *result)
{
    struct job *job = run->job;
    struct observation *seen = JOB_CACHE(job, struct observation);
    if (run->dry_run || run->outer || !seen->arena)
        return;
    journal_enter_state(job, NULL);
    if (changes_only_files(low))
        return;
    bool passed_the_gate = job->host_changes != seen->host_changes && journal_other_changes(job) == seen->other_changes;
    bool is_change = value_truthy(dict_get(result, "changes")) && !passed_the_gate;
    journal_note(job, seen->arena, is_change ? "irreversible" : "finished", describe(seen->arena, low), is_change);
}

static void run_end(struct state_run *run)
{
    if (run->dry_run || run->outer)
        return;
    journal_enter_state(run->job, NULL);
    journal_review(run->job, run->arena);
    journal_note(run->job, run->arena, "end", value_bool(true), false);
    journal_close(run->job);
}

static const struct run_observer journal_observers[] = {
    { "undo", .state_begin = state_begin, .state_end = state_end, .end = run_end },
};
REGISTER_RUN_OBSERVERS(journal_observers);
