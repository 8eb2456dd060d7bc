/* postgres_language, and the functions that install and remove a procedural language. */
#include "states/modules/postgres/object.h"

static const char *create_script(struct arena *arena, const char *name)
{
    return arena_printf(arena, "CREATE LANGUAGE %s;", pg_name(arena, name));
}

/* From PostgreSQL 13 on, CREATE LANGUAGE installs the extension of that name, and the language goes only with it. */
static int drop_script(struct plan *plan, const struct thing *language, const char **ret, struct err *err)
{
    struct arena *arena = plan->arena;
    struct value *extension;
    if (pg_catalog_entry(plan->job, arena, language->where, "contents", "extensions", language->name, &extension, err) <
        0)
        return -1;
    const char *keyword = value_is_none(extension) ? "LANGUAGE" : "EXTENSION";
    *ret = arena_printf(arena, "DROP %s %s RESTRICT;", keyword, pg_name(arena, language->name));
    return 0;
}

static int read_language(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                         struct err *err)
{
    return pg_catalog_entry(job, arena, thing->where, "contents", "languages", thing->name, ret, err);
}

static int restore_language(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct pg_object language = pg_object_to_restore(plan->arena, restoration);
    const char *script = create_script(plan->arena, language.thing.name);
    if (value_is_none(restoration->earlier) && drop_script(plan, &language.thing, &script, err) < 0)
        return -1;
    pg_plan_sql(plan, &language, value_copy(plan->arena, restoration->earlier), script);
    return 0;
}

static const struct kind language_kind = {
    .name = "postgres_language",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_language,
    .restore = restore_language,
};
REGISTER_KIND(language_kind);

static int language_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct pg_named_args *args = bound;
    struct arena *arena = plan->arena;
    struct pg_object language;
    if (pg_find(plan, &language_kind, args->name, &args->login, &language, err) < 0 ||
        pg_need_database(plan->job, arena, language.thing.where, err) < 0)
        return -1;
    if (!value_is_none(language.now))
        return plan_unchanged(plan, "Language %s is already installed", args->name);
    struct step *step = pg_plan_sql(plan, &language, value_string(arena, args->name), create_script(arena, args->name));
    dict_set_string(step->changes, args->name, "Present");
    plan_comment(plan, "Language %s has been installed", args->name);
    plan_dry_comment(plan, "Language %s is set to be installed", args->name);
    return 0;
}

static int language_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct pg_named_args *args = bound;
    struct pg_object language;
    const char *script;
    if (pg_find(plan, &language_kind, args->name, &args->login, &language, err) < 0)
        return -1;
    if (value_is_none(language.now))
        return plan_unchanged(plan, "Language %s is not present so it cannot be removed", args->name);
    if (drop_script(plan, &language.thing, &script, err) < 0)
        return -1;
    pg_plan_drop(plan, &language, script);
    plan_comment(plan, "Language %s has been removed", args->name);
    plan_dry_comment(plan, "Language %s is set to be removed", args->name);
    return 0;
}

static const struct param state_params[] = {
    PARAM(pg_named_args, name, P_STRING, .required = true, .doc = "The language."),
    PG_MAINTENANCE_DB(pg_named_args, .required = true),
    PARAM_GROUP(pg_named_args, login, pg_state_login),
};

static const struct state language_states[] = {
    { "postgres_language.present", language_present, .signature = SIGNATURE(pg_named_args, state_params),
      .doc = "Keep a language in a database.", .manages = &language_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
    { "postgres_language.absent", language_absent, .signature = SIGNATURE(pg_named_args, state_params),
      .doc = "Remove a language that no function uses.", .manages = &language_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(language_states);

static int language_create(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pg_named_args *args = bound;
    struct pg_action action = { &language_kind, language_present, .must_exist = false };
    return pg_call_action(call, &action, args->name, &args->login, args, ret, err);
}

static int language_remove(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pg_named_args *args = bound;
    struct pg_action action = { &language_kind, language_absent, .must_exist = true };
    return pg_call_action(call, &action, args->name, &args->login, args, ret, err);
}

static const struct function language_functions[] = {
    { "postgres.language_create", language_create, SIGNATURE(pg_named_args, pg_language_params),
      .doc = "Install a language. False if it is there." },
    { "postgres.language_remove", language_remove, SIGNATURE(pg_named_args, pg_language_params),
      .doc = "Remove a language. False if it is not there." },
};
REGISTER_FUNCTIONS(language_functions);
