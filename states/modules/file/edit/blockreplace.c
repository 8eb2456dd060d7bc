/* file.blockreplace, the state and the function, and file.accumulated, which feeds it. */
#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/state.h"
#include "states/modules/file/edit/accumulator.h"
#include "states/modules/file/edit/block_edit.h"
#include "states/modules/file/edit/shared.h"
#include "states/modules/file/edit/texts.h"

struct block_args {
    const char *name;
    struct block_edit edit;
    struct text_sources sources;
    struct value *backup;
    bool show_changes;
    bool dry_run;
};

static const struct param block_params[] = {
    PARAM(block_edit, marker_start, P_STRING, .fallback = "#-- start managed zone --",
          .doc = "Part of the line above the block."),
    PARAM(block_edit, marker_end, P_STRING, .fallback = "#-- end managed zone --",
          .doc = "Part of the line below the block."),
    PARAM(block_edit, content, P_STRING, .fallback = "", .doc = "What stands between the markers."),
    PARAM(block_edit, append_if_not_found, P_BOOL, .doc = "Add a missing block at the end."),
    PARAM(block_edit, prepend_if_not_found, P_BOOL, .doc = "Add a missing block at the start."),
};

static const struct param placing_params[] = {
    PARAM(block_edit, append_newline, P_OPTIONAL_BOOL, .doc = "Whether a newline is added to the content."),
    PARAM(block_edit, insert_before_match, P_OPTIONAL_STRING,
          .doc = "Add a missing block above the first line that matches."),
    PARAM(block_edit, insert_after_match, P_OPTIONAL_STRING,
          .doc = "Add a missing block below the first line that matches."),
};

static const struct param state_params[] = {
    PARAM(block_args, name, P_ABS_PATH, .required = true, .doc = "The file."),
    PARAM_GROUP(block_args, edit, block_params),
    PARAM_GROUP(block_args, sources, text_source_params),
    PARAM(block_args, backup, P_ANY, .fallback = ".bak", .doc = "The suffix for a copy of the old file, or False."),
    PARAM(block_args, show_changes, P_BOOL, .fallback = "true", .doc = "Report the diff."),
    PARAM_GROUP(block_args, edit, placing_params),
};

static const struct param function_params[] = {
    PARAM_NAMED(block_args, name, "path", P_PATH, .required = true, .doc = "The file."),
    PARAM_GROUP(block_args, edit, block_params),
    PARAM(block_args, backup, P_ANY, .fallback = ".bak", .doc = "The suffix for a copy of the old file, or False."),
    PARAM(block_args, dry_run, P_BOOL, .doc = "Return the diff and change nothing."),
    PARAM(block_args, show_changes, P_BOOL, .fallback = "true", .doc = "Return the diff."),
    PARAM_GROUP(block_args, edit, placing_params),
};

static struct edit_ending ending_of(struct arena *arena, const struct block_args *args)
{
    return (struct edit_ending){
        .backup_suffix = document_backup_suffix(arena, args->backup),
        .show_changes = args->show_changes,
        .dry_run = args->dry_run,
    };
}

static int gather_content(struct plan *plan, const struct block_args *args, const char **ret, struct err *err)
{
    struct value *texts;
    if (text_sources_read(plan, &args->sources, &texts, err) < 0)
        return -1;
    struct value *gathered = accumulator_texts(plan->job, plan->arena, args->name, dict_text(plan->low, "__id__", ""));
    struct buf content = { .arena = plan->arena };
    buf_add_text(&content, args->edit.content);
    LIST_EACH (line, gathered) {
        buf_add_text(&content, content.length > 0 ? "\n" : "");
        buf_add_text(&content, value_as_written(plan->arena, line));
    }
    LIST_EACH (text, texts)
        buf_add_str(&content, text);
    *ret = buf_text(&content);
    return 0;
}

static int blockreplace_plan(struct plan *plan, const void *bound, struct err *err)
{
    plan->may_never_settle = true;
    const struct block_args *args = bound;
    struct block_edit edit = args->edit;
    struct document *document;
    if (edit_open(plan, args->name, 0, NULL, &document, err) < 0 || gather_content(plan, args, &edit.content, err) < 0)
        return -1;
    if (block_edit_apply(document, &edit, err) < 0)
        return err_set(err, "Encountered error managing block: %s. See the log for details.", err->text);
    struct edit_ending ending = ending_of(plan->arena, args);
    return edit_plan_ending(plan, document, &ending);
}

static int file_blockreplace(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct block_args *args = bound;
    struct block_edit edit = args->edit;
    /* Unlike the state, the function adds no newline unless it is asked to. */
    edit.append_newline.set = true;
    struct document *document;
    if (document_read(call->arena, args->name, 0, &document, err) < 0 || block_edit_apply(document, &edit, err) < 0)
        return -1;
    struct edit_ending ending = ending_of(call->arena, args);
    return edit_end_call(call, document, &ending, ret, err);
}

struct accumulated_args {
    const char *name;
    const char *filename;
    struct value *text;
};

static const struct param accumulated_params[] = {
    PARAM(accumulated_args, name, P_STRING, .required = true, .doc = "The accumulator."),
    PARAM(accumulated_args, filename, P_STRING, .required = true, .doc = "The file that will get the text."),
    PARAM(accumulated_args, text, P_LIST, .doc = "A text or a list of texts."),
    PARAM_EXTRAS_IGNORED,
};

static void add_waiting_states(struct value *ids, const struct value *requisites)
{
    LIST_EACH (requisite, requisites) {
        struct value *id = requisite;
        if (value_is(requisite, V_DICT))
            id = dict_get(requisite, "file");
        if (id)
            list_add(ids, id);
    }
}

static int accumulated_plan(struct plan *plan, const void *bound, struct err *err)
{
    const struct accumulated_args *args = bound;
    struct value *users = list_new(plan->arena);
    add_waiting_states(users, dict_get(plan->low, "require_in"));
    add_waiting_states(users, dict_get(plan->low, "watch_in"));
    if (!args->text)
        return err_set_kind(err, ERR_USAGE, "No text supplied for accumulator");
    if (users->length == 0)
        return err_set_kind(err, ERR_USAGE, "Orphaned accumulator %s in %s:%s", args->name,
                            dict_text(plan->low, "__sls__", "None"), dict_text(plan->low, "__id__", args->name));
    if (accumulator_add(plan->job, args->filename, args->name, args->text, users))
        plan_unchanged(plan, "Accumulator %s for file %s was charged by text", args->name, args->filename);
    return 0;
}

static const struct state block_states[] = {
    { "file.blockreplace", blockreplace_plan, .signature = SIGNATURE(block_args, state_params),
      .doc = "Keep the lines between two markers.", .manages = &file_kind },
    { "file.accumulated", accumulated_plan, .signature = SIGNATURE(accumulated_args, accumulated_params),
      .doc = "Gather text for a later file.blockreplace or file.managed." },
};
REGISTER_STATES(block_states);

static const struct function block_functions[] = {
    { "file.blockreplace", file_blockreplace, SIGNATURE(block_args, function_params),
      .doc = "Replace the lines between two markers, and return the diff." },
};
REGISTER_FUNCTIONS(block_functions);
