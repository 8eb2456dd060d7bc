/* The alias states and the aliases functions, for mail. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

#define DATABASE "/etc/aliases.db"

static const struct kind alias_kind = { .name = "alias", .inverse = INVERSE_FILES };
REGISTER_KIND(alias_kind);
/* The mail server reads only this, and it does not follow when the file is put back. */
static const struct kind alias_database_kind = { .name = "alias_database", .inverse = INVERSE_NONE };
REGISTER_KIND(alias_database_kind);

struct alias_args {
    const char *name;
    struct value *target;
};

struct alias {
    const char *name; /* NULL for a line that is none */
    const char *target;
    const char *comment; /* with the space before it */
    size_t lines;        /* an indented line continues the one before */
};

static int aliases_open(struct job *job, struct arena *arena, struct document **ret, struct err *err)
{
    return document_read(arena, dict_text(job->opts, "aliases.file", "/etc/aliases"), DOCUMENT_MAY_BE_MISSING, ret,
                         err);
}

static struct alias alias_at(struct document *aliases, size_t index)
{
    struct arena *arena = aliases->arena;
    const char *line = document_line(aliases, index)->text;
    size_t name_length = strcspn(line, ":#");
    if (line[name_length] != ':' || strchr(" \t", *line))
        return (struct alias){ .lines = 1 };
    struct alias alias = { text_strip(arena, arena_copy(arena, line, name_length)), .lines = 1 };
    const char *rest = line + name_length + 1;
    /* A "#" starts a comment only after a blank, since an address or a command may hold one. */
    size_t end = 0;
    while (rest[end] && !(strchr(" \t", rest[end]) && rest[end + strspn(rest + end, " \t")] == '#'))
        end++;
    alias.comment = rest + end;
    alias.target = text_strip(arena, arena_copy(arena, rest, end));
    for (; index + alias.lines < document_lines(aliases)->length; alias.lines++) {
        const char *next = document_line(aliases, index + alias.lines)->text;
        const char *more = text_strip(arena, next);
        if (!*more || *more == '#' || !strchr(" \t", *next))
            break;
        alias.target = arena_printf(arena, "%s %s", alias.target, more);
    }
    return alias;
}

static struct value *by_name(struct document *aliases)
{
    struct value *table = dict_new(aliases->arena);
    for (size_t index = 0; index < document_lines(aliases)->length; index++) {
        struct alias alias = alias_at(aliases, index);
        if (alias.name)
            dict_set_string(table, alias.name, alias.target);
    }
    return table;
}

/* A NULL target removes the alias. */
static void plan_target(struct plan *plan, struct document *aliases, const char *name, const char *target)
{
    struct value *before = value_null();
    size_t place = document_lines(aliases)->length;
    const char *comment = "";
    for (size_t index = place; index-- > 0;) {
        struct alias alias = alias_at(aliases, index);
        /* Salt evens out the spacing of every alias when it changes one. */
        if (alias.name && alias.lines == 1 && *alias.target)
            document_replace_line(aliases, index,
                                  arena_printf(plan->arena, "%s: %s%s", alias.name, alias.target, alias.comment));
        if (!text_equal(alias.name, name))
            continue;
        before = value_string(plan->arena, alias.target);
        for (; alias.lines > 0; alias.lines--)
            list_remove(document_lines(aliases), index);
        place = index;
        comment = alias.comment;
    }
    if (target)
        document_insert_line(aliases, place, arena_printf(plan->arena, "%s: %s%s", name, target, comment));
    struct value *after = target ? value_string(plan->arena, target) : value_null();
    struct step *step =
        step_also(plan_save_document(plan, aliases, NULL), effect_new(plan->arena, &alias_kind, name, before, after));
    dict_set_string(step->changes, "alias", name);
    if (proc_which(plan->arena, "newaliases")) {
        struct effect *effect = effect_new(plan->arena, &alias_database_kind, DATABASE, NULL, NULL);
        plan_tool(plan, effect_writes(effect, DATABASE), WORDS(plan->arena, "newaliases"), NULL);
    }
}

static int alias_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct alias_args *args = bound;
    const char *target = text_strip(plan->arena, text_join(plan->arena, args->target, ", "));
    struct document *aliases;
    if (!*target || !*args->name || strpbrk(args->name, ":#\r\n"))
        return err_set_kind(err, ERR_USAGE, "An alias needs a target, and a name without ':' or '#'");
    if (check_one_line("target", target, err) < 0 || aliases_open(plan->job, plan->arena, &aliases, err) < 0)
        return -1;
    if (text_equal(dict_text(by_name(aliases), args->name, NULL), target))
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
    if (!dict_get(by_name(aliases), args->name))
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
    *ret = by_name(aliases);
    if (call->function->variant != LIST)
        *ret = value_string(call->arena, dict_text(*ret, args->name, ""));
    if (call->function->variant == HAS_TARGET)
        *ret = value_bool(value_is_text(*ret, text_join(call->arena, args->target, ", ")));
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
