/* Marking the results of states that tried what a rehearsal cannot do. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/place.h"
#include "states/engine/run.h"
#include "states/rehearse/inside.h"

/* Their work is in files, which they check. What their tools try besides, such as starting a service, is only listed.
 */
static const char *const file_bound_modules[] = { "pkg", "pkgrepo", "user", "group", "service" };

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
    dict_set_bool(rehearsal->named, real, true);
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

static bool stands_anyway(const struct value *low)
{
    if (dict_get(low, "onlyif") || dict_get(low, "unless") || dict_get(low, "check_cmd"))
        return false;
    for (size_t index = 0; index < ARRAY_LENGTH(file_bound_modules); index++) {
        if (value_is_text(dict_get(low, "state"), file_bound_modules[index]))
            return true;
    }
    return false;
}

static void state_end(struct state_run *run, const struct value *low, struct value *result)
{
    struct rehearsal *rehearsal = rehearsal_of(run);
    if (!rehearsal)
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(run->arena);
    struct value *attempts = inside_take_attempts(rehearsal, scratch);
    bool failed = !dict_flag(result, "result", true), known = !failed;
    if (failed && strstr(value_repr(scratch, result), strerror(ENOSPC)))
        dict_set_bool(attempts, "more room than pinch:rehearsal_size gives", false);
    DICT_EACH (attempt, attempts)
        known &= value_truthy(attempt->value);

    const char *mark = dict_text(result, "rehearsal", NULL), *remark = "Predicted, not rehearsed";
    if (dict_length(attempts) > 0) {
        bool stands = !failed && stands_anyway(low);
        mark = stands ? mark : known ? "predicted" : "unknown";
        remark = arena_printf(scratch, "%s: %s",
                              stands  ? "Not rehearsed"
                              : known ? remark
                                      : "Unknown, because it needs",
                              text_join(scratch, dict_keys(scratch, attempts), "; "));
    } else if (!mark) {
        return;
    }
    const char *comment = dict_text(result, "comment", "");
    dict_set_string(result, "comment", arena_printf(scratch, "%s%s%s", comment, *comment ? "\n" : "", remark));
    if (mark) {
        dict_set_string(result, "rehearsal", mark);
        dict_set(result, "result", value_null());
    }
}

static const struct run_observer rehearsal_observers[] = {
    { "rehearsal", .state_begin = state_begin, .state_end = state_end },
};
REGISTER_RUN_OBSERVERS(rehearsal_observers);
