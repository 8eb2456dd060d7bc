/* The alias states and the aliases functions, for mail. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/kit/derived.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

#define DATABASE "/etc/aliases.db"

static const struct kind alias_kind = { .name = "alias", .inverse = INVERSE_FILES };
REGISTER_KIND(alias_kind);
static const struct kind alias_database_kind;

static void plan_database(struct plan *plan)
{
    if (!proc_which(plan->arena, "newaliases"))
        return;
    struct effect *effect = effect_new(plan->arena, &alias_database_kind, DATABASE, NULL, NULL);
    effect->reaction = "rebuild";
    plan_tool(plan, effect_writes(effect, DATABASE), WORDS(plan->arena, "newaliases"), NULL);
}

static int rebuild_database(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    plan_database(plan);
    return 0;
}

/* The mail server reads only this, which is made from the file. */
static const struct kind alias_database_kind = {
    .name = "alias_database",
    .inverse = INVERSE_RESTORE,
    .read = derived_thing_read,
    .restore = derived_thing_restore,
    .resume = rebuild_database,
};
REGISTER_KIND(alias_database_kind);

struct alias_args {
    const char *name;
    struct value *target;
};

struct alias {
    const char *name; /* NULL for a line that is none */
    const char *target;
    const char *before; /* the target in its first line */
    const char *after;  /* likewise: blanks, or a comment */
    size_t end;         /* the line after its last, since an indented line continues the one before */
};

static int aliases_open(struct job *job, struct arena *arena, struct document **ret, struct err *err)
{
    return document_read(arena, dict_text(job->opts, "aliases.file", "/etc/aliases"), DOCUMENT_MAY_BE_MISSING, ret,
                         err);
}

/* The length up to the first of `stops` that stands outside quotes. */
static size_t unquoted_span(const char *text, const char *stops)
{
    bool is_quoted = false;
    size_t length = 0;
    for (; text[length] && (is_quoted || !strchr(stops, text[length])); length++) {
        if (text[length] == '"')
            is_quoted = !is_quoted;
        else if (text[length] == '\\' && text[length + 1])
            length++;
    }
    return length;
}

/* A "#" starts a comment only after a blank, since an address or a command may hold one. */
static const char *without_comment(struct arena *arena, const char *text)
{
    size_t end = unquoted_span(text, "#");
    while (text[end] && end > 0 && !strchr(" \t", text[end - 1]))
        end += 1 + unquoted_span(text + end + 1, "#");
    return text_strip(arena, arena_copy(arena, text, end));
}

static bool is_blank_or_comment(const char *line)
{
    return strchr("#", line[strspn(line, " \t")]);
}

static struct alias alias_at(struct document *aliases, size_t index)
{
    struct arena *arena = aliases->arena;
    const char *line = document_line(aliases, index)->text;
    size_t name_length = unquoted_span(line, ":#");
    if (line[name_length] != ':' || strchr(" \t", *line))
        return (struct alias){ 0 };
    const char *rest = line + name_length + 1;
    rest += strspn(rest, " \t");
    struct alias alias = {
        .name = text_strip(arena, arena_copy(arena, line, name_length)),
        .target = without_comment(arena, rest),
        .before = arena_copy(arena, line, (size_t)(rest - line)),
        .end = index + 1,
    };
    alias.after = rest + strlen(alias.target);
    /* Postfix reads on past comments and blank lines. */
    for (size_t next = index + 1; next < document_lines(aliases)->length; next++) {
        const char *more = document_line(aliases, next)->text;
        if (is_blank_or_comment(more))
            continue;
        if (!strchr(" \t", *more))
            break;
        alias.target = text_strip(arena, text_concat(arena, alias.target, " ", without_comment(arena, more), NULL));
        alias.end = next + 1;
    }
    return alias;
}

/* Mail servers ignore case and quotes in a name. */
static bool has_name(struct arena *arena, const struct alias *alias, const char *name)
{
    return alias->name &&
           strcasecmp(text_replace(arena, alias->name, "\"", ""), text_replace(arena, name, "\"", "")) == 0;
}

/* The target of each entry with this name. Mail servers take the first. */
static struct value *targets_of(struct document *aliases, const char *name)
{
    struct value *targets = list_new(aliases->arena);
    for (size_t index = 0; index < document_lines(aliases)->length; index++) {
        struct alias alias = alias_at(aliases, index);
        if (has_name(aliases->arena, &alias, name))
            list_add_string(targets, alias.target);
    }
    return targets;
}

static struct value *recipients(struct arena *arena, const char *target)
{
    struct value *all = list_new(arena);
    while (*target) {
        size_t length = unquoted_span(target, ",");
        const char *recipient = text_strip(arena, arena_copy(arena, target, length));
        words_add_if(all, *recipient, recipient);
        target += length + (target[length] == ',');
    }
    return all;
}

static bool is_same_target(struct arena *arena, const struct value *stored, const char *wanted)
{
    return stored && value_equal(recipients(arena, stored->text), recipients(arena, without_comment(arena, wanted)));
}

static struct value *by_name(struct document *aliases)
{
    struct value *table = dict_new(aliases->arena);
    for (size_t index = 0; index < document_lines(aliases)->length; index++) {
        struct alias alias = alias_at(aliases, index);
        if (alias.name && !dict_get(table, alias.name))
            dict_set_string(table, alias.name, alias.target);
    }
    return table;
}

static void remove_lines(struct document *aliases, size_t first, size_t end)
{
    for (size_t index = end; index-- > first;) {
        if (!is_blank_or_comment(document_line(aliases, index)->text))
            list_remove(document_lines(aliases), index);
    }
}

/* The first entry of the name gets the target, and the others go. With a NULL target, all go. */
static void set_target(struct document *aliases, const char *name, const char *target)
{
    struct arena *arena = aliases->arena;
    size_t remaining = targets_of(aliases, name)->length;
    if (remaining == 0 && target)
        document_append_line(aliases, arena_printf(arena, "%s: %s", name, target));
    for (size_t index = document_lines(aliases)->length; remaining > 0 && index-- > 0;) {
        struct alias alias = alias_at(aliases, index);
        if (!has_name(arena, &alias, name))
            continue;
        bool stays = --remaining == 0 && target;
        remove_lines(aliases, stays ? index + 1 : index, alias.end);
        const char *gap = *alias.after == '#' ? " " : "";
        if (stays)
            document_replace_line(aliases, index, text_concat(arena, alias.before, target, gap, alias.after, NULL));
    }
}

static void plan_target(struct plan *plan, struct document *aliases, const char *name, const char *target)
{
    struct value *before = list_at(targets_of(aliases, name), 0);
    set_target(aliases, name, target);
    struct effect *effect = effect_new(plan->arena, &alias_kind, name, before ? before : value_null(),
                                       value_string_or_null(plan->arena, target));
    dict_set_string(step_also(plan_save_document(plan, aliases, NULL), effect)->changes, "alias", name);
    plan_database(plan);
}

static int alias_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct alias_args *args = bound;
    const char *target = text_strip(plan->arena, text_join(plan->arena, args->target, ", "));
    struct document *aliases;
    if (!*target || strchr(" \t", *args->name) || strpbrk(args->name, ":#\r\n"))
        return err_set_kind(err, ERR_USAGE, "An alias needs a target, and a name without ':' or '#'");
    if (check_one_line("target", target, err) < 0 || aliases_open(plan->job, plan->arena, &aliases, err) < 0)
        return -1;
    const struct value *stored = targets_of(aliases, args->name);
    if (stored->length == 1 && is_same_target(plan->arena, stored->items[0], target))
        return plan_unchanged(plan, "Alias %s already present", args->name);
    plan_target(plan, aliases, args->name, target);
    const char *shown = args->target->length == 1 ? target : value_repr(plan->arena, args->target);
    plan_comment(plan, "Set email alias %s -> %s", args->name, shown);
    plan_dry_comment(plan, "Alias %s -> %s is set to be added", args->name, shown);
    return 0;
}

static int alias_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct alias_args *args = bound;
    struct document *aliases;
    if (aliases_open(plan->job, plan->arena, &aliases, err) < 0)
        return -1;
    if (targets_of(aliases, args->name)->length == 0)
        return plan_unchanged(plan, "Alias %s already absent", args->name);
    plan_target(plan, aliases, args->name, NULL);
    plan_comment(plan, "Removed alias %s", args->name);
    plan_dry_comment(plan, "Alias %s is set to be removed", args->name);
    return 0;
}

#define NAME_PARAM PARAM(alias_args, name, P_STRING, .alias = "alias", .required = true, .doc = "The local address.")

static const struct param name_params[] = { NAME_PARAM };
static const struct param target_params[] = {
    NAME_PARAM,
    PARAM(alias_args, target, P_LIST, .required = true, .doc = "Where its mail goes."),
};

static const struct state alias_states[] = {
    { "alias.present", alias_present, .signature = SIGNATURE(alias_args, target_params), .manages = &alias_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a mail alias." },
    { "alias.absent", alias_absent, .signature = SIGNATURE(alias_args, name_params), .manages = &alias_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Remove a mail alias." },
};
REGISTER_STATES(alias_states);

enum {
    LIST,
    GET_TARGET,
    HAS_TARGET
};

static int look_up(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct alias_args *args = bound;
    struct document *aliases;
    if (aliases_open(call->job, call->arena, &aliases, err) < 0)
        return -1;
    if (call->function->variant == LIST) {
        *ret = by_name(aliases);
        return 0;
    }
    struct value *target = list_at(targets_of(aliases, args->name), 0);
    if (call->function->variant == HAS_TARGET)
        *ret = value_bool(is_same_target(call->arena, target, text_join(call->arena, args->target, ", ")));
    else
        *ret = target ? target : value_string(call->arena, "");
    return 0;
}

enum {
    SET,
    REMOVE
};

static int change(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_bool(true);
    static state_planner *const planners[] = { [SET] = alias_present, [REMOVE] = alias_absent };
    return call_planner(call, planners[call->function->variant], bound, NULL, err) < 0 ? -1 : 0;
}

static const struct function alias_functions[] = {
    { "aliases.list_aliases", look_up, .variant = LIST, .doc = "Return all mail aliases." },
    { "aliases.get_target", look_up, SIGNATURE(alias_args, name_params), .variant = GET_TARGET,
      .doc = "Return an alias's target." },
    { "aliases.has_target", look_up, SIGNATURE(alias_args, target_params), .variant = HAS_TARGET,
      .doc = "Return whether an alias has this target." },
    { "aliases.set_target", change, SIGNATURE(alias_args, target_params), .variant = SET,
      .doc = "Set an alias's target." },
    { "aliases.rm_alias", change, SIGNATURE(alias_args, name_params), .variant = REMOVE, .doc = "Remove an alias." },
};
REGISTER_FUNCTIONS(alias_functions);
