/* file.replace, the state and the function. */
#include "common/base/text.h"
#include "common/text/regex.h"
#include "states/core/state.h"
#include "states/modules/file/edit/pattern_edit.h"
#include "states/modules/file/edit/shared.h"

struct replacement {
    const char *pattern;
    const char *repl;
    const char *not_found_content;
    const char *encoding;
    int64_t count;
    struct value *flags;
    struct value *backup;
    bool append_if_not_found;
    bool prepend_if_not_found;
    bool show_changes;
    bool ignore_if_missing;
    bool backslash_literal;
};

/* In two parts, because the function has arguments of its own between them. */
static const struct param first_params[] = {
    PARAM(replacement, pattern, P_STRING, .required = true, .doc = "A Python regular expression."),
    PARAM(replacement, repl, P_STRING, .required = true, .doc = "What each match becomes; it may refer to groups."),
    PARAM(replacement, count, P_INT, .doc = "Replace at most this many matches; 0 replaces all."),
    PARAM(replacement, flags, P_ANY, .fallback = "8", .doc = "Python's flags, as a number or names."),
    PARAM_IGNORED(bufsize, "The whole file is always searched."),
    PARAM(replacement, append_if_not_found, P_BOOL, .doc = "Without a match, add a line at the end."),
    PARAM(replacement, prepend_if_not_found, P_BOOL, .doc = "Without a match, add a line at the start."),
    PARAM(replacement, not_found_content, P_STRING, .doc = "The line to add, in place of repl."),
    PARAM(replacement, backup, P_ANY, .fallback = ".bak", .doc = "The suffix for a copy of the old file, or False."),
};

static const struct param last_params[] = {
    PARAM(replacement, show_changes, P_BOOL, .fallback = "true", .doc = "Report the diff."),
    PARAM(replacement, ignore_if_missing, P_BOOL, .doc = "Do nothing when the file is missing."),
    PARAM_IGNORED(preserve_inode, "A file with hard links always keeps its inode."),
    PARAM(replacement, backslash_literal, P_BOOL, .doc = "Take backslashes in repl as they stand."),
    PARAM(replacement, encoding, P_OPTIONAL_STRING,
          .doc = "The file's encoding. Without it the pattern matches bytes."),
};

struct replace_args {
    const char *name;
    struct replacement replacement;
    bool dry_run;
    bool search_only;
};

static const struct param state_params[] = {
    PARAM(replace_args, name, P_ABS_PATH, .required = true, .doc = "The file."),
    PARAM_GROUP(replace_args, replacement, first_params),
    PARAM_GROUP(replace_args, replacement, last_params),
};

static const struct param function_params[] = {
    PARAM_NAMED(replace_args, name, "path", P_PATH, .required = true, .doc = "The file."),
    PARAM_GROUP(replace_args, replacement, first_params),
    PARAM(replace_args, dry_run, P_BOOL, .doc = "Return the diff and change nothing."),
    PARAM(replace_args, search_only, P_BOOL, .doc = "Return whether the pattern occurs and change nothing."),
    PARAM_GROUP(replace_args, replacement, last_params),
};

static unsigned document_flags_for(const struct replacement *how)
{
    return pattern_document_flags(how->pattern) | pattern_document_flags(how->repl) |
           (how->ignore_if_missing ? DOCUMENT_MAY_BE_MISSING : 0);
}

static int add_missing_line(struct document *document, const struct replacement *how, struct err *err)
{
    const char *line = how->not_found_content ? how->not_found_content : how->repl;
    const char *as_pattern = arena_printf(document->arena, "^%s\r?$", regex_escape(document->arena, line));
    int found = pattern_search(document, as_pattern, how->flags, REGEX_MULTILINE, err);
    if (found == 0)
        document_insert_line(document, how->prepend_if_not_found ? 0 : document_lines(document)->length, line);
    return found < 0 ? -1 : 0;
}

static int replace_in(struct document *document, const struct replacement *how, struct err *err)
{
    struct regex *regex;
    if (how->append_if_not_found && how->prepend_if_not_found)
        return err_set_kind(err, ERR_USAGE, "Only one of append and prepend_if_not_found is permitted");
    if (how->count < 0)
        return err_set_kind(err, ERR_USAGE, "replacing in %s: count is negative", document->path);
    if (pattern_compile(document, how->pattern, how->flags, 0, &regex, err) < 0)
        return -1;

    const char *repl;
    if (how->backslash_literal)
        repl = text_replace(document->arena, how->repl, "\\", "\\\\");
    else
        repl = how->repl;
    const struct value *text = document_text(document);
    struct buf result = { .arena = document->arena };
    size_t replaced;
    if (regex_replace(&result, regex, repl, text->text, text->length, (size_t)how->count, &replaced, err) < 0)
        return err_note(err, "replacing in %s", document->path);
    document_set_text(document, buf_value(&result));
    if (replaced == 0 && (how->append_if_not_found || how->prepend_if_not_found))
        return add_missing_line(document, how, err);
    return 0;
}

static struct edit_ending ending_of(struct arena *arena, const struct replace_args *args)
{
    return (struct edit_ending){
        .backup_suffix = document_backup_suffix(arena, args->replacement.backup),
        .show_changes = args->replacement.show_changes,
        .dry_run = args->dry_run,
    };
}

static int replace_plan(struct plan *plan, const void *bound, struct err *err)
{
    plan->may_never_settle = true;
    const struct replace_args *args = bound;
    const struct replacement *how = &args->replacement;
    struct document *document;
    if (edit_open(plan, args->name, document_flags_for(how), how->encoding, &document, err) < 0)
        return -1;
    if (document->exists && replace_in(document, how, err) < 0)
        return -1;
    struct edit_ending ending = ending_of(plan->arena, args);
    edit_plan_ending(plan, document, &ending);
    plan_dry_comment(plan, "Changes would have been made");
    return 0;
}

static int file_replace(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct replace_args *args = bound;
    const struct replacement *how = &args->replacement;
    struct document *document;
    if (args->search_only && (how->append_if_not_found || how->prepend_if_not_found))
        return err_set_kind(err, ERR_USAGE, "search_only cannot be used with append/prepend_if_not_found");
    if (document_read_encoded(call->arena, args->name, document_flags_for(how), how->encoding, &document, err) < 0)
        return -1;
    if (!document->exists || args->search_only) {
        int found = 0;
        if (document->exists)
            found = pattern_search(document, how->pattern, how->flags, 0, err);
        *ret = value_bool(found > 0);
        return found < 0 ? -1 : 0;
    }
    if (replace_in(document, how, err) < 0)
        return -1;
    struct edit_ending ending = ending_of(call->arena, args);
    return edit_end_call(call, document, &ending, ret, err);
}

static const struct state replace_states[] = {
    { "file.replace", replace_plan, .signature = SIGNATURE(replace_args, state_params),
      .doc = "Replace what a regular expression matches in a file.", .manages = &file_kind },
};
REGISTER_STATES(replace_states);

static const struct function replace_functions[] = {
    { "file.replace", file_replace, SIGNATURE(replace_args, function_params),
      .doc = "Replace what a regular expression matches in a file, and return the diff." },
};
REGISTER_FUNCTIONS(replace_functions);
