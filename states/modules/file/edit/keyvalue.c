/* file.keyvalue. Its diff is a list of lines in Salt's own form, not a unified one. */
#include <strings.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "states/core/state.h"
#include "states/kit/edit/missing.h"
#include "states/modules/file/edit/shared.h"

#define BLANKS " \t"

struct keyvalue_args {
    const char *name;
    const char *key;
    const char *separator;
    const char *uncomment;
    struct value *value;
    struct value *key_values;
    int64_t count;
    bool append_if_not_found;
    bool prepend_if_not_found;
    bool show_changes;
    bool ignore_if_missing;
    bool key_ignore_case;
    bool value_ignore_case;
    bool create_if_missing;
    bool prune;
    bool search_only;
};

static const struct param keyvalue_params[] = {
    PARAM(keyvalue_args, name, P_ABS_PATH, .required = true, .doc = "The file."),
    PARAM(keyvalue_args, key, P_STRING, .doc = "One key to set."),
    PARAM(keyvalue_args, value, P_ANY, .doc = "Its value."),
    PARAM(keyvalue_args, key_values, P_DICT, .doc = "Several keys and their values."),
    PARAM(keyvalue_args, separator, P_STRING, .fallback = "=", .doc = "What stands between key and value."),
    PARAM(keyvalue_args, append_if_not_found, P_BOOL, .doc = "Add missing keys at the end."),
    PARAM(keyvalue_args, prepend_if_not_found, P_BOOL, .doc = "Add missing keys at the start."),
    PARAM(keyvalue_args, search_only, P_BOOL, .doc = "Only count the lines that would change."),
    PARAM(keyvalue_args, show_changes, P_BOOL, .fallback = "true", .doc = "Report the changed lines."),
    PARAM(keyvalue_args, ignore_if_missing, P_BOOL, .doc = "Do nothing when the file is missing."),
    PARAM(keyvalue_args, count, P_INT, .fallback = "1", .doc = "How many lines of each key stay; -1 keeps all."),
    PARAM(keyvalue_args, uncomment, P_OPTIONAL_STRING, .doc = "Characters to take from the start of a key's line."),
    PARAM(keyvalue_args, key_ignore_case, P_BOOL, .doc = "Match keys in either case."),
    PARAM(keyvalue_args, value_ignore_case, P_BOOL, .doc = "Count a value as right in either case."),
    PARAM(keyvalue_args, create_if_missing, P_BOOL, .doc = "Create a missing file."),
    PARAM(keyvalue_args, prune, P_BOOL, .doc = "Remove all lines that start with none of the keys."),
};

struct setting {
    const char *key;
    const struct value *value;
    int64_t wanted; /* how many more of its lines stay */
};

struct keyvalue_edit {
    const struct keyvalue_args *args;
    struct document *document;
    struct setting *settings;
    size_t setting_count;
    struct value *diff;
    struct value *pruned;
    size_t changed;
};

static int gather_settings(struct arena *arena, struct keyvalue_edit *edit, struct err *err)
{
    const struct keyvalue_args *args = edit->args;
    struct value *pairs = args->key_values;
    if (args->key && !value_is_none(args->value)) {
        if (pairs)
            return err_set_kind(err, ERR_USAGE, "file.keyvalue can not combine key_values with key and value");
        pairs = dict_new(arena);
        dict_set(pairs, args->key, args->value);
    }
    if (dict_length(pairs) == 0)
        return err_set_kind(err, ERR_USAGE, "file.keyvalue key and value not supplied and key_values is empty");
    if (!*args->separator)
        return err_set_kind(err, ERR_USAGE, "editing %s: the separator is empty", args->name);
    edit->settings = arena_array(arena, pairs->length, sizeof *edit->settings);
    DICT_EACH (pair, pairs)
        edit->settings[edit->setting_count++] =
            (struct setting){ value_as_written(arena, pair->key), pair->value, args->count };
    return 0;
}

static bool starts_with_key(const struct keyvalue_args *args, const char *text, const char *key)
{
    if (args->key_ignore_case)
        return strncasecmp(text, key, strlen(key)) == 0;
    return text_starts_with(text, key);
}

static bool has_value(const struct keyvalue_edit *edit, const char *text, const struct setting *setting)
{
    struct arena *arena = edit->document->arena;
    const char *wanted = text_strip(arena, value_as_written(arena, setting->value));
    const char *present = text_strip(arena, text);
    if (edit->args->value_ignore_case)
        return strcasecmp(present, wanted) == 0;
    return text_equal(present, wanted);
}

static const char *line_for(const struct keyvalue_edit *edit, const char *key, const struct setting *setting)
{
    struct arena *arena = edit->document->arena;
    return arena_printf(arena, "%.*s%s%s", (int)strlen(setting->key), key, edit->args->separator,
                        value_as_written(arena, setting->value));
}

/* A line that sets a key. The pointers lead into it. */
struct assignment {
    const char *mark; /* after the indentation; before the key if the line is a comment */
    const char *key;
    const char *value;
};

/* What follows the separator, however that is spaced; or NULL when `rest` does not start with it. */
static const char *after_separator(const struct keyvalue_edit *edit, const char *rest)
{
    const char *bare = text_strip(edit->document->arena, edit->args->separator);
    size_t space = strspn(rest, BLANKS);
    if (!*bare)
        return space > 0 ? rest + space : NULL;
    const char *value = text_after(rest + space, bare);
    return value ? value + strspn(value, BLANKS) : NULL;
}

/* A line keeps its indentation and spacing. A comment that is brought back is written anew. */
static const char *changed_line(const struct keyvalue_edit *edit, const char *line, const struct assignment *found,
                                const struct setting *setting)
{
    struct arena *arena = edit->document->arena;
    if (found->key != found->mark || !*text_strip(arena, found->value))
        return arena_printf(arena, "%.*s%s", (int)(found->mark - line), line, line_for(edit, found->key, setting));
    return arena_printf(arena, "%.*s%s", (int)(found->value - line), line, value_as_written(arena, setting->value));
}

/* Returns whether the line stays. */
static bool set_line(struct keyvalue_edit *edit, size_t index, const struct assignment *found, struct setting *setting)
{
    struct arena *arena = edit->document->arena;
    const char *line = document_lines(edit->document)->items[index]->text;
    bool surplus = setting->wanted == 0;
    bool right = !surplus && has_value(edit, found->value, setting);
    /* A comment is brought back only while the key needs a line. A surplus one that is indented belongs to a block. */
    if (found->key != found->mark)
        right = setting->wanted <= 0;
    else if (found->key != line && surplus)
        right = true;
    setting->wanted -= setting->wanted > 0;
    if (right)
        return true;

    edit->changed++;
    list_add(edit->diff, value_printf(arena, "- %s", line));
    if (surplus)
        return false;
    line = changed_line(edit, line, found, setting);
    document_replace_line(edit->document, index, line);
    if (value_is(setting->value, V_STRING))
        list_add(edit->diff, value_printf(arena, "+ %s\n", line));
    else
        list_add(edit->diff, value_printf(arena, "+ %s (from %s type)\n", line, value_type_name(setting->value)));
    return true;
}

static bool edit_line(struct keyvalue_edit *edit, size_t index)
{
    const struct keyvalue_args *args = edit->args;
    const char *line = document_lines(edit->document)->items[index]->text;
    struct assignment found = { .mark = line + strspn(line, BLANKS) };
    found.key = found.mark + strspn(found.mark, args->uncomment ? args->uncomment : "");
    bool known = false;
    for (struct setting *setting = edit->settings; setting < edit->settings + edit->setting_count; setting++) {
        if (!starts_with_key(args, found.key, setting->key))
            continue;
        found.value = after_separator(edit, found.key + strlen(setting->key));
        if (found.value)
            return set_line(edit, index, &found, setting);
        known = true;
    }
    if (known || !args->prune)
        return true;
    list_add(edit->pruned, value_printf(edit->document->arena, "- %s", line));
    return false;
}

static void edit_lines(struct keyvalue_edit *edit)
{
    const struct value *lines = document_lines(edit->document);
    struct buf kept = { .arena = edit->document->arena };
    for (size_t index = 0; index < lines->length; index++) {
        if (edit_line(edit, index))
            buf_add(&kept, lines->items[index]->text, lines->items[index]->length);
    }
    document_set_text(edit->document, buf_value(&kept));
}

static void add_missing(struct keyvalue_edit *edit, bool at_end)
{
    struct arena *arena = edit->document->arena;
    size_t added = 0;
    for (struct setting *setting = edit->settings; setting < edit->settings + edit->setting_count; setting++) {
        for (const char *line = line_for(edit, setting->key, setting); setting->wanted > 0; setting->wanted--) {
            if (added++ == 0)
                list_insert(edit->diff, at_end ? edit->diff->length : 0,
                            value_string(arena, at_end ? "- <EOF>\n" : "  <SOF>\n"));
            list_insert(edit->diff, at_end ? edit->diff->length : 1, value_printf(arena, "+ %s\n", line));
            document_insert_line(edit->document, at_end ? document_lines(edit->document)->length : 0, line);
        }
    }
    if (added > 0 && at_end)
        list_add_string(edit->diff, "+ <EOF>\n");
    edit->changed += added;
}

static const char *joined_diff(const struct keyvalue_edit *edit, const char *separator)
{
    const char *joined = text_join(edit->document->arena, edit->diff, separator);
    struct buf repaired = { .arena = edit->document->arena };
    utf8_add_repaired(&repaired, joined, strlen(joined));
    return buf_text(&repaired);
}

static int plan_saving(struct plan *plan, const struct keyvalue_edit *edit)
{
    struct step *step = plan_save_document(plan, edit->document, NULL);
    LIST_EACH (line, edit->pruned)
        list_insert(edit->diff, edit->diff->length > 0, line);
    plan_comment(plan, "Changed %zu, deleted %zu lines", edit->changed, edit->pruned->length);
    plan_dry_comment(plan, "File %s is set to be changed (%zu lines modified, %zu deleted)", edit->args->name,
                     edit->changed, edit->pruned->length);
    if (!edit->args->show_changes)
        return 0;
    dict_set_string(step->changes, "diff", joined_diff(edit, ""));
    plan_dry_comment(plan, "%s\nPredicted diff:\n\r\t\t%s", plan->dry_comment, joined_diff(edit, "\r\t\t"));
    return 0;
}

static int keyvalue_plan(struct plan *plan, const void *bound, struct err *err)
{
    plan->may_never_settle = true;
    const struct keyvalue_args *args = bound;
    struct keyvalue_edit edit = { .args = args, .diff = list_new(plan->arena), .pruned = list_new(plan->arena) };
    if (gather_settings(plan->arena, &edit, err) < 0 ||
        edit_open(plan, args->name, DOCUMENT_MAY_BE_MISSING, NULL, &edit.document, err) < 0)
        return -1;
    bool missing = !edit.document->exists;
    if (missing && !args->create_if_missing) {
        plan_unchanged(plan, "unable to open %s", args->name);
        if (!args->ignore_if_missing)
            return err_set_kind(err, ERR_MISSING, "%s", plan->unchanged_comment);
        return 0;
    }
    if (missing && edit_plan_parent(plan, args->name, false, err) < 0)
        return -1;

    edit_lines(&edit);
    if (missing || args->append_if_not_found || args->prepend_if_not_found)
        add_missing(&edit, missing || args->append_if_not_found);
    if (args->search_only)
        return plan_unchanged(plan, "search_only: %zu lines would change", edit.changed + edit.pruned->length);
    if (!document_changed(edit.document))
        return 0;
    return plan_saving(plan, &edit);
}

static const struct state keyvalue_states[] = {
    { "file.keyvalue", keyvalue_plan, .signature = SIGNATURE(keyvalue_args, keyvalue_params),
      .doc = "Set keys in a file of key and value lines.", .manages = &file_kind },
};
REGISTER_STATES(keyvalue_states);
