/* file.line, the state and the function. */
#include "states/modules/file/edit/line_edit.h"

#include <time.h>

#include "states/core/dry_run.h"
#include "states/core/state.h"
#include "states/host/edit.h"
#include "states/job/opts.h"
#include "states/kit/edit/missing.h"
#include "states/kit/file/ownership.h"
#include "states/kit/file/steps.h"
#include "states/modules/file/edit/shared.h"

struct line_args {
    const char *name;
    struct line_edit edit;
    bool show_changes;
    bool backup;
    bool quiet;
    bool create;
    struct owner_args owner;
    struct value *file_mode;
};

static const struct param edit_params[] = {
    PARAM(line_edit, content, P_STRING, .doc = "The line."),
    PARAM(line_edit, match, P_STRING, .doc = "A pattern or a part of the lines to replace or delete."),
    PARAM(line_edit, mode, P_STRING, .doc = "ensure, insert, replace or delete."),
    PARAM(line_edit, location, P_STRING, .doc = "Where to insert: start or end."),
    PARAM(line_edit, before, P_STRING, .doc = "A pattern or a part of the line that comes next."),
    PARAM(line_edit, after, P_STRING, .doc = "A pattern or a part of the line that comes first."),
};

static const struct param state_params[] = {
    PARAM(line_args, name, P_ABS_PATH, .required = true, .doc = "The file."),
    PARAM_GROUP(line_args, edit, edit_params),
    PARAM(line_args, show_changes, P_BOOL, .fallback = "true", .doc = "Report the diff."),
    PARAM(line_args, backup, P_BOOL, .doc = "Keep a copy of the old file, named by the time."),
    PARAM_IGNORED(quiet, "As in Salt, a missing file fails the state even so."),
    PARAM_NAMED(line_args, edit.indent, "indent", P_BOOL, .fallback = "true", .doc = "Indent like the neighbour."),
    PARAM(line_args, create, P_BOOL, .doc = "Create a missing file."),
    PARAM_GROUP(line_args, owner, owner_params),
    PARAM(line_args, file_mode, P_ANY, .doc = "The file's permission bits."),
};

static const struct param function_params[] = {
    PARAM_NAMED(line_args, name, "path", P_PATH, .required = true, .doc = "The file."),
    PARAM_GROUP(line_args, edit, edit_params),
    PARAM(line_args, show_changes, P_BOOL, .fallback = "true", .doc = "Return the diff."),
    PARAM(line_args, backup, P_BOOL, .doc = "Keep a copy of the old file, named by the time."),
    PARAM(line_args, quiet, P_BOOL, .doc = "Return False for a missing file."),
    PARAM_NAMED(line_args, edit.indent, "indent", P_BOOL, .fallback = "true", .doc = "Indent like the neighbour."),
};

static struct edit_ending ending_of(struct arena *arena, const struct line_args *args)
{
    struct edit_ending ending = { .show_changes = args->show_changes };
    time_t now = time(NULL);
    struct tm local;
    char suffix[32];
    if (args->backup && strftime(suffix, sizeof suffix, ".%Y-%m-%d-%H-%M-%S", localtime_r(&now, &local)) > 0)
        ending.backup_suffix = arena_strdup(arena, suffix);
    return ending;
}

struct preparation {
    const char *path;
    struct ownership ownership;
};

static int create_step(struct host *host, struct step *step, struct err *err)
{
    const struct preparation *preparation = step->data;
    const struct value *empty = value_string(host->arena, "");
    struct host_edit creation = { .path = preparation->path, .new = empty, .wanted = &preparation->ownership.wanted };
    return host_edit_file(host, &creation, err);
}

/* Owner and mode come before the content, so that a new line is never readable by the wrong people. */
static int plan_preparation(struct plan *plan, const struct line_args *args, struct document *document, struct err *err)
{
    struct preparation *preparation = ARENA_NEW(plan->arena, struct preparation);
    preparation->path = args->name;
    FS_PLACE(place);
    if (ownership_resolve(plan->job, plan->arena, &args->owner, args->file_mode, &preparation->ownership, err) < 0 ||
        fs_locate(plan->arena, args->name, FS_FOLLOW, &place, err) < 0)
        return -1;
    struct value *changes = dict_new(plan->arena);
    if (document->exists) {
        const struct fs_attributes *wanted = &preparation->ownership.wanted;
        if (ownership_report(&preparation->ownership, &place.status, changes))
            plan_change_attributes(plan, args->name, FS_FOLLOW, &place.status, wanted)->changes = changes;
        return 0;
    }
    if (edit_plan_parent(plan, args->name, false, err) < 0)
        return -1;
    struct effect *effect = effect_on_file(plan->arena, args->name, FS_FOLLOW, GATE_ENTRY);
    effect->before = value_null();
    struct step *step = plan_step(plan, effect, create_step, preparation);
    if (document_bytes(document)->length == 0)
        dict_set_string(step->changes, "new", args->name);
    return 0;
}

static int line_plan(struct plan *plan, const void *bound, struct err *err)
{
    plan->may_never_settle = true;
    const struct line_args *args = bound;
    struct document *document;
    if (edit_open(plan, args->name, args->create ? DOCUMENT_MAY_BE_MISSING : 0, NULL, &document, err) < 0 ||
        line_edit_apply(document, &args->edit, true, err) < 0 || plan_preparation(plan, args, document, err) < 0)
        return -1;
    struct edit_ending ending = ending_of(plan->arena, args);
    return edit_plan_ending(plan, document, &ending);
}

static int file_line(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct line_args *args = bound;
    struct document *document;
    *ret = value_bool(false);
    if (document_read(call->arena, args->name, DOCUMENT_MAY_BE_MISSING, &document, err) < 0)
        return -1;
    if (!document->exists && args->quiet)
        return 0;
    if (!document->exists)
        return err_set_kind(err, ERR_MISSING, "File \"%s\" does not exists or is not a file.", args->name);
    if (line_edit_apply(document, &args->edit, false, err) < 0)
        return -1;
    struct edit_ending ending = ending_of(call->arena, args);
    if (!document_changed(document))
        return 0;
    /* Of Salt's editing functions, only this one heeds `test`. */
    struct plan *plan = plan_new(call->job, call->arena, NULL);
    edit_plan_ending(plan, document, &ending);
    struct outcome outcome = plan_describe_or_apply(plan, opts_flag(call->job->opts, "test"));
    if (outcome.verdict == VERDICT_FAILED)
        return err_set_kind(err, outcome.failure, "%s", outcome.comment);
    *ret = dict_get(outcome.changes, "diff");
    return 0;
}

static const struct state line_states[] = {
    { "file.line", line_plan, .signature = SIGNATURE(line_args, state_params),
      .doc = "Insert, replace or delete a line of a file.", .manages = &file_kind },
};
REGISTER_STATES(line_states);

static const struct function line_functions[] = {
    { "file.line", file_line, SIGNATURE(line_args, function_params),
      .doc = "Insert, replace or delete a line of a file, and return the diff." },
};
REGISTER_FUNCTIONS(line_functions);
