/* Marking the results of states that tried what a rehearsal cannot do. */
#include <time.h>

#include "common/base/clock.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/place.h"
#include "states/engine/run.h"
#include "states/engine/traits.h"
#include "states/rehearse/inside.h"

#define PREDICTED_REMARK "Predicted, not rehearsed"
#define TICK_WAIT_SECONDS 0.0005
#define TICK_WAITS_MAX 40

/* Runs within a state count towards that state. */
static struct rehearsal *rehearsal_of(const struct state_run *run)
{
    struct rehearsal *rehearsal = run->job->rehearsal;
    return rehearsal && run->outer == rehearsal->outer ? rehearsal : NULL;
}

static void note_path(struct rehearsal *rehearsal, struct arena *arena, const struct value *low)
{
    const char *name = dict_text(low, "name", "");
    if (*name != '/')
        return;
    FS_PLACE(place);
    struct err ignored = { .arena = arena };
    const char *real = fs_locate(arena, name, FS_FOLLOW, &place, &ignored) < 0 ? name : place.real;
    dict_set_string(rehearsal->named, real, dict_text(low, "__id__", ""));
    if (!dict_flag(low, "show_changes", true) || !dict_flag(low, "show_diff", true) ||
        dict_flag(low, "no_log", false) || value_truthy(dict_get(low, "contents_pillar")))
        dict_set_bool(rehearsal->secret, real, true);
}

static void state_begin(struct state_run *run, const struct value *low)
{
    if (!run->job->rehearsal)
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(run->arena);
    struct rehearsal *rehearsal = rehearsal_of(run);
    note_path(run->job->rehearsal, scratch, low);
    if (rehearsal)
        dict_update(rehearsal->unattributed, value_copy(run->job->arena, inside_take_attempts(rehearsal, scratch)));
}

/*
 * What the tool of such a state tries besides, such as starting a service, is only listed. But the attempts of a check
 * cannot be told from the tool's, and the check may have decided wrongly for them.
 */
static bool result_rests_on_files(struct arena *arena, const struct value *low)
{
    if (dict_get(low, "onlyif") || dict_get(low, "unless") || dict_get(low, "check_cmd"))
        return false;
    return chunk_has_trait(arena, low, STATE_VERIFIES_ITS_FILES);
}

static bool are_all_predictable(const struct value *attempts)
{
    DICT_EACH (attempt, attempts) {
        if (!value_truthy(attempt->value))
            return false;
    }
    return true;
}

static void add_remark(struct arena *arena, struct value *result, const char *remark)
{
    const char *comment = dict_text(result, "comment", "");
    dict_set_string(result, "comment", *comment ? arena_printf(arena, "%s\n%s", comment, remark) : remark);
}

static void explain_attempts(struct arena *arena, const struct value *low, const struct value *attempts, bool failed,
                             struct value *result)
{
    const char *heading;
    if (!failed && result_rests_on_files(arena, low)) {
        heading = "Not rehearsed";
    } else if (!failed && are_all_predictable(attempts)) {
        heading = PREDICTED_REMARK;
        dict_set_string(result, "rehearsal", "predicted");
    } else {
        heading = "Unknown, because it needs";
        dict_set_string(result, "rehearsal", "unknown");
    }
    add_remark(arena, result,
               arena_printf(arena, "%s: %s", heading, text_join(arena, dict_keys(arena, attempts), "; ")));
}

static int64_t microseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return ((int64_t)now.tv_sec * 1000000) + (now.tv_nsec / 1000);
}

/* The times of files tell which state made them. They come from a coarse clock, which must tick before the next one. */
static void extend_timeline(struct rehearsal *rehearsal, const struct value *low, const struct value *result)
{
    if (rehearsal->host_changes == rehearsal->job->host_changes && !value_truthy(dict_get(result, "changes")))
        return;
    rehearsal->host_changes = rehearsal->job->host_changes;
    int64_t now = microseconds(CLOCK_REALTIME);
    struct value *period = dict_new(rehearsal->timeline->arena);
    dict_set_string(period, "id", dict_text(low, "__id__", ""));
    dict_set_int(period, "until", now);
    list_add(rehearsal->timeline, period);
    for (int waits = 0; waits < TICK_WAITS_MAX && microseconds(CLOCK_REALTIME_COARSE) <= now; waits++)
        clock_sleep(TICK_WAIT_SECONDS);
}

/* A result comes with a mark already when its plan had an effect of a live kind. */
static void state_end(struct state_run *run, const struct value *low, struct value *result)
{
    struct rehearsal *rehearsal = rehearsal_of(run);
    if (!rehearsal)
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(run->arena);
    extend_timeline(rehearsal, low, result);
    struct value *attempts = inside_take_attempts(rehearsal, scratch);
    bool failed = !dict_flag(result, "result", true);
    /* Any tool may have run out of room, and only its words can tell. */
    if (failed && strstr(value_repr(scratch, result), strerror(ENOSPC)))
        dict_set_bool(attempts, "more room than pinch:rehearsal_size gives", false);
    if (dict_length(attempts) > 0)
        explain_attempts(scratch, low, attempts, failed, result);
    else if (dict_text(result, "rehearsal", NULL))
        add_remark(scratch, result, PREDICTED_REMARK);
    if (dict_text(result, "rehearsal", NULL))
        dict_set(result, "result", value_null());
}

static const struct run_observer rehearsal_observers[] = {
    { "rehearsal", .state_begin = state_begin, .state_end = state_end },
};
REGISTER_RUN_OBSERVERS(rehearsal_observers);
