/* The ini states and functions. */
#include "states/kit/edit/ini.h"

#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/core/state.h"
#include "states/kit/edit/missing.h"

struct ini_file {
    const char *separator;
    const char *encoding;
};

static const struct param file_params[] = {
    PARAM(ini_file, separator, P_STRING, .fallback = "=", .doc = "What stands between an option and its value."),
    PARAM(ini_file, encoding, P_OPTIONAL_STRING, .doc = "The file's encoding, if the values are to be converted."),
};

struct ini_args {
    const char *name;
    const char *section;
    const char *option;
    struct value *sections;
    struct ini_file file;
    bool strict;
    bool no_spaces;
};

static const struct param options_present_params[] = {
    PARAM(ini_args, name, P_PATH, .required = true, .doc = "The file, which is created if it is missing."),
    PARAM(ini_args, sections, P_DICT, .doc = "Sections with their options, and options outside any section."),
    PARAM_GROUP(ini_args, file, file_params),
    PARAM(ini_args, strict, P_BOOL, .doc = "Remove all other options and sections."),
    PARAM(ini_args, no_spaces, P_BOOL, .doc = "Write no spaces around the separator."),
};

static const struct param options_absent_params[] = {
    PARAM(ini_args, name, P_PATH, .required = true, .doc = "The file."),
    PARAM(ini_args, sections, P_DICT, .doc = "Sections with lists of options, and options outside any section."),
    PARAM_GROUP(ini_args, file, file_params),
};

static const struct param sections_params[] = {
    PARAM(ini_args, name, P_PATH, .required = true, .doc = "The file."),
    PARAM(ini_args, sections, P_LIST, .doc = "The names of the sections."),
    PARAM_GROUP(ini_args, file, file_params),
};

static const struct param set_option_params[] = {
    PARAM_NAMED(ini_args, name, "file_name", P_PATH, .required = true, .doc = "The file."),
    PARAM(ini_args, sections, P_DICT, .doc = "Sections with their options, and options outside any section."),
    PARAM_GROUP(ini_args, file, file_params),
    PARAM(ini_args, no_spaces, P_BOOL, .doc = "Write no spaces around the separator."),
};

static const struct param whole_params[] = {
    PARAM_NAMED(ini_args, name, "file_name", P_PATH, .required = true, .doc = "The file."),
    PARAM_GROUP(ini_args, file, file_params),
};

static const struct param section_params[] = {
    PARAM_NAMED(ini_args, name, "file_name", P_PATH, .required = true, .doc = "The file."),
    PARAM(ini_args, section, P_STRING, .required = true, .doc = "The section."),
    PARAM_GROUP(ini_args, file, file_params),
};

static const struct param option_params[] = {
    PARAM_NAMED(ini_args, name, "file_name", P_PATH, .required = true, .doc = "The file."),
    PARAM(ini_args, section, P_STRING, .doc = "The section, or None for an option outside any."),
    PARAM(ini_args, option, P_STRING, .required = true, .doc = "The option."),
    PARAM_GROUP(ini_args, file, file_params),
};

struct ini_edit {
    struct arena *arena;
    struct ini ini;
    struct value *before; /* the file as ini_parse read it */
    struct value *changes;
    struct buf report; /* a dry run's comment */
};

static int open_ini(struct arena *arena, const struct ini_args *args, struct ini_edit *ret, struct err *err)
{
    *ret = (struct ini_edit){ .arena = arena, .changes = dict_new(arena), .report = { .arena = arena } };
    ret->ini = (struct ini){ .arena = arena, .separator = args->file.separator, .no_spaces = args->no_spaces };
    ret->ini.ambiguous = list_new(arena);
    if (!*args->file.separator)
        return err_set_kind(err, ERR_USAGE, "reading %s: the separator is empty", args->name);
    if (document_read_encoded(arena, args->name, DOCUMENT_MAY_BE_MISSING, args->file.encoding, &ret->ini.document,
                              err) < 0)
        return -1;
    ret->before = ini_parse(&ret->ini);
    return 0;
}

/* NULL when the file had no such section. */
static struct value *old_options(const struct ini_edit *edit, const char *section)
{
    struct value *options = section ? dict_get(edit->before, section) : edit->before;
    return value_is(options, V_DICT) ? options : NULL;
}

static struct value *old_option(const struct ini_edit *edit, const char *section, const char *key)
{
    struct value *value = dict_get(old_options(edit, section), key);
    return value_is(value, V_STRING) ? value : NULL;
}

static struct value *changes_of(const struct ini_edit *edit, const char *section)
{
    if (section)
        return dict_child(edit->changes, section);
    return edit->changes;
}

static void record(struct value *changes, const char *key, struct value *before, struct value *after)
{
    struct value *change = dict_child(changes, key);
    dict_set(change, "before", before ? before : value_null());
    dict_set(change, "after", after ? after : value_null());
}

static void report_key(struct ini_edit *edit, const char *before, const char *section, const char *key,
                       const char *after)
{
    buf_printf(&edit->report, "%s %s", before, key);
    if (section)
        buf_printf(&edit->report, " in section %s", section);
    buf_printf(&edit->report, "%s.\n", after);
}

static void set_options(struct ini_edit *edit, const char *section, const struct value *options)
{
    bool is_new = !old_options(edit, section);
    struct value *added = dict_new(edit->arena);
    if (is_new) {
        ini_add_section(&edit->ini, section);
        record(edit->changes, section, NULL, added);
    }
    DICT_EACH (option, options) {
        if (!section && value_is(option->value, V_DICT))
            continue;
        const char *key = value_as_written(edit->arena, option->key);
        struct value *value = value_string(edit->arena, value_as_written(edit->arena, option->value));
        bool changed = ini_set_option(&edit->ini, section, key, value->text);
        report_key(edit, changed ? "Changed key" : "Unchanged key", section, key, "");
        if (is_new)
            dict_set(added, key, value);
        else if (changed)
            record(changes_of(edit, section), key, old_option(edit, section, key), value);
    }
}

static bool names(const struct ini_edit *edit, const struct value *wanted, const struct entry *present)
{
    DICT_EACH (entry, wanted) {
        if (value_is_text(present->key, value_as_written(edit->arena, entry->key)))
            return value_is(entry->value, V_DICT) == value_is(present->value, V_DICT);
    }
    return false;
}

static void remove_others(struct ini_edit *edit, const char *section, const struct value *wanted)
{
    DICT_EACH (present, old_options(edit, section)) {
        const char *key = present->key->text;
        if (names(edit, wanted, present))
            continue;
        if (value_is(present->value, V_DICT)) {
            ini_remove_section(&edit->ini, key);
            report_key(edit, "Removed section", NULL, key, "");
        } else {
            ini_remove_option(&edit->ini, section, key);
            report_key(edit, section ? "Deleted key" : "Removed key", section, key, "");
        }
        record(changes_of(edit, section), key, present->value, NULL);
    }
}

static void set_all(struct ini_edit *edit, const struct ini_args *args)
{
    set_options(edit, NULL, args->sections);
    if (args->strict && dict_length(args->sections) > 0)
        remove_others(edit, NULL, args->sections);
    DICT_EACH (section, args->sections) {
        const char *name = value_as_written(edit->arena, section->key);
        if (!value_is(section->value, V_DICT))
            continue;
        if (args->strict)
            remove_others(edit, name, section->value);
        set_options(edit, name, section->value);
    }
}

static void remove_option(struct ini_edit *edit, const char *section, const struct value *option)
{
    const char *key = value_as_written(edit->arena, option);
    struct value *old = old_option(edit, section, key);
    report_key(edit, old ? "Deleted key" : "Key", section, key, old ? "" : " does not exist");
    if (!old)
        return;
    ini_remove_option(&edit->ini, section, key);
    dict_set(changes_of(edit, section), key, old);
}

static void remove_options(struct ini_edit *edit, const struct ini_args *args)
{
    DICT_EACH (entry, args->sections) {
        const char *section = NULL;
        if (value_truthy(entry->key))
            section = value_as_written(edit->arena, entry->key);
        struct value *options;
        if (value_is(entry->value, V_DICT))
            options = dict_keys(edit->arena, entry->value);
        else
            options = entry->value;
        if (value_is(options, V_LIST)) {
            LIST_EACH (option, options)
                remove_option(edit, section, option);
        } else if (old_options(edit, section) && !value_is_none(options)) {
            remove_option(edit, section, options);
        } else {
            remove_option(edit, NULL, entry->key);
        }
    }
}

static void add_sections(struct ini_edit *edit, const struct ini_args *args)
{
    LIST_EACH (section, args->sections) {
        const char *name = value_as_written(edit->arena, section);
        report_key(edit, old_options(edit, name) ? "Section unchanged" : "Created new section", NULL, name, "");
        set_options(edit, name, NULL);
    }
}

static void remove_sections(struct ini_edit *edit, const struct ini_args *args)
{
    LIST_EACH (section, args->sections) {
        const char *name = value_as_written(edit->arena, section);
        struct value *old = old_options(edit, name);
        report_key(edit, old ? "Deleted section" : "Section", NULL, name, old ? "" : " does not exist");
        if (!old)
            continue;
        ini_remove_section(&edit->ini, name);
        dict_set(edit->changes, name, old);
    }
}

enum ini_state {
    OPTIONS_PRESENT,
    OPTIONS_ABSENT,
    SECTIONS_PRESENT,
    SECTIONS_ABSENT,
};

static void (*const edits[])(struct ini_edit *, const struct ini_args *) = {
    [OPTIONS_PRESENT] = set_all,
    [OPTIONS_ABSENT] = remove_options,
    [SECTIONS_PRESENT] = add_sections,
    [SECTIONS_ABSENT] = remove_sections,
};

/* As when a template's loop has left a section without options. */
static int check_sections_stay_sections(const struct ini_edit *edit, const struct ini_args *args, struct err *err)
{
    DICT_EACH (wanted, args->sections) {
        const char *name = value_as_written(edit->arena, wanted->key);
        if (!value_is(wanted->value, V_DICT) && old_options(edit, name))
            return err_set_kind(err, ERR_USAGE,
                                "'%s' is a section of %s, so it needs a mapping of options, not this %s", name,
                                args->name, value_type_name(wanted->value));
    }
    return 0;
}

static int check_nothing_is_ambiguous(const struct ini_edit *edit, struct err *err)
{
    if (edit->ini.ambiguous->length == 0)
        return 0;
    return err_set(err,
                   "editing %s: the indented lines below '%s' may be its value or options of their own, so they are "
                   "not removed. Indent them as that option, or edit them with file.replace",
                   edit->ini.document->path, edit->ini.ambiguous->items[0]->text);
}

static int ini_plan(struct plan *plan, const void *bound, struct err *err)
{
    const struct ini_args *args = bound;
    struct ini_edit edit;
    if (open_ini(plan->arena, args, &edit, err) < 0 ||
        (plan->state->variant == OPTIONS_PRESENT && check_sections_stay_sections(&edit, args, err) < 0))
        return -1;
    edits[plan->state->variant](&edit, args);
    if (check_nothing_is_ambiguous(&edit, err) < 0)
        return -1;
    bool says_nothing = edit.report.length == 0 && plan->state->variant != OPTIONS_PRESENT;
    plan->dry_unchanged = says_nothing ? "No changes detected." : buf_text(&edit.report);
    plan->dry_comment = plan->dry_unchanged;
    if (!document_changed(edit.ini.document))
        return plan_unchanged(plan, "No anomaly detected");
    if (!edit.ini.document->exists && edit_plan_parent(plan, args->name, false, err) < 0)
        return -1;
    struct step *step = plan_save_document(plan, edit.ini.document, NULL);
    step->changes = edit.changes;
    plan_comment(plan, "Changes take effect");
    return 0;
}

enum ini_function {
    GET,
    REMOVE,
    SET,
};

/* What the call names: the whole file, a section or an option. */
static struct value *named_part(const struct ini_edit *edit, const char *section, const char *option)
{
    if (option)
        return old_option(edit, section, option);
    return old_options(edit, section);
}

static int ini_call(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct ini_args *args = bound;
    const char *section = text_is_empty(args->section) ? NULL : args->section;
    struct ini_edit edit;
    if (open_ini(call->arena, args, &edit, err) < 0)
        return -1;
    struct value *part = named_part(&edit, section, args->option);
    if (call->function->variant == SET) {
        if (check_sections_stay_sections(&edit, args, err) < 0)
            return -1;
        set_all(&edit, args);
        part = edit.changes;
    } else if (call->function->variant == GET && !args->option && !part) {
        part = dict_new(call->arena);
    } else if (call->function->variant == REMOVE && args->option) {
        ini_remove_option(&edit.ini, section, args->option);
    } else if (call->function->variant == REMOVE && section) {
        ini_remove_section(&edit.ini, section);
    }
    if (check_nothing_is_ambiguous(&edit, err) < 0)
        return -1;
    *ret = part ? part : value_null();
    if (!document_changed(edit.ini.document))
        return 0;
    return document_save(call->host, edit.ini.document, NULL, err);
}

static const struct state ini_states[] = {
    { "ini.options_present", ini_plan, .signature = SIGNATURE(ini_args, options_present_params),
      .variant = OPTIONS_PRESENT, .doc = "Set options in an INI file.", .manages = &file_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "ini.options_absent", ini_plan, .signature = SIGNATURE(ini_args, options_absent_params),
      .variant = OPTIONS_ABSENT, .doc = "Remove options from an INI file.", .manages = &file_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "ini.sections_present", ini_plan, .signature = SIGNATURE(ini_args, sections_params), .variant = SECTIONS_PRESENT,
      .doc = "Add sections to an INI file.", .manages = &file_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "ini.sections_absent", ini_plan, .signature = SIGNATURE(ini_args, sections_params), .variant = SECTIONS_ABSENT,
      .doc = "Remove sections from an INI file.", .manages = &file_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(ini_states);

static const struct function ini_functions[] = {
    { "ini.get_ini", ini_call, SIGNATURE(ini_args, whole_params), .variant = GET,
      .doc = "Return an INI file as data." },
    { "ini.get_section", ini_call, SIGNATURE(ini_args, section_params), .variant = GET,
      .doc = "Return the options of a section." },
    { "ini.get_option", ini_call, SIGNATURE(ini_args, option_params), .variant = GET,
      .doc = "Return the value of an option." },
    { "ini.set_option", ini_call, SIGNATURE(ini_args, set_option_params), .variant = SET,
      .doc = "Set options, and return what changed." },
    { "ini.remove_section", ini_call, SIGNATURE(ini_args, section_params), .variant = REMOVE,
      .doc = "Remove a section, and return its options." },
    { "ini.remove_option", ini_call, SIGNATURE(ini_args, option_params), .variant = REMOVE,
      .doc = "Remove an option, and return its value." },
};
REGISTER_FUNCTIONS(ini_functions);

static const struct module ini_modules[] = {
    { "ini", .files = { { .name = "ini_manage" } } },
};
REGISTER_MODULES(ini_modules);
