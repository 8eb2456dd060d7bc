/* Tells the undo journal which state is at work, and when a run ends. */
#include "common/base/text.h"
#include "states/engine/run.h"
#include "states/host/journal/effects.h"
#include "states/host/journal/journal.h"
#include "states/job/conceal/conceal.h"
#include "states/tree/compile/graph.h"

struct observation {
    struct arena *arena; /* of the state at work */
};

/* A run within a state counts towards that state. */
static bool is_journaled(const struct state_run *run)
{
    return !run->dry_run && !run->outer;
}

/* Without its name, which for a command is the command line. */
static struct value *summarize(struct arena *arena, const struct value *low)
{
    struct value *state = dict_new(arena);
    struct value *id = dict_get(low, "__id__");
    const char *function = text_concat(arena, dict_text(low, "state", ""), ".", dict_text(low, "fun", ""), NULL);
    dict_set(state, "function", value_string_borrowed(arena, function, strlen(function)));
    dict_set(state, "id", id ? concealed(arena, id) : value_null());
    return state;
}

/* NULL where it may react to any state, as a listener does. */
static struct value *watched_numbers(const struct state_run *run, struct arena *arena, const struct value *low)
{
    if (!dict_get(low, "watch") || dict_get(low, "watch_any"))
        return NULL;
    const struct value *chunks = run_changed_watches(run->job, arena);
    struct value *numbers = list_new(arena);
    LIST_EACH (chunk, chunks) {
        const struct value *result = dict_lookup(run->results, chunk_tag(arena, chunk));
        list_add(numbers, value_int(arena, dict_int(result, "__run_num__", -1)));
    }
    return numbers->length > 0 ? numbers : NULL;
}

static void state_begin(struct state_run *run, const struct value *low)
{
    if (!is_journaled(run))
        return;
    struct observation *seen = JOB_CACHE(run->job, struct observation);
    if (seen->arena)
        arena_free(seen->arena);
    seen->arena = arena_scratch(run->job->arena);
    /* The journal lies on disk, and an ID or a name may hold a secret from pillar. */
    const char *tag = concealed_tag(seen->arena, chunk_tag(seen->arena, low)->text);
    struct journal_state state = { tag, run->next_number, summarize(seen->arena, low),
                                   watched_numbers(run, seen->arena, low) };
    journal_state_begin(run->job, &state);
}

static void state_end(struct state_run *run, const struct value *low, struct value *result)
{
    if (!is_journaled(run))
        return;
    journal_state_end(run->job, value_truthy(dict_get(result, "changes")));
    const char *warning = journal_take_warning(run->job);
    if (warning)
        list_add_string(dict_child_list(result, "warnings"), warning);
}

static void run_end(struct state_run *run)
{
    if (!is_journaled(run))
        return;
    journal_state_end(run->job, false);
    journal_close(run->job);
}

static const struct run_observer journal_observers[] = {
    { "undo", .state_begin = state_begin, .state_end = state_end, .end = run_end },
};
REGISTER_RUN_OBSERVERS(journal_observers);
