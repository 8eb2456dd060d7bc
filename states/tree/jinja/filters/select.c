/* map, select and their kin, which run another filter or a test on each item. */
#include "states/tree/jinja/filters/filters.h"

enum selection {
    REJECTS = 1,
    BY_ATTRIBUTE = 2,
};

struct step {
    struct value *attribute, *fallback; /* or NULL */
    const struct builtin *builtin;      /* or NULL */
    struct arguments arguments;
    bool rejects;
};

static int map_item(struct jinja *jinja, const void *settings, struct value **item)
{
    const struct step *step = settings;
    if (step->builtin)
        *item = jinja_apply(jinja, step->builtin, *item, &step->arguments);
    else
        *item = jinja_follow(jinja, *item, step->attribute, step->fallback);
    return *item ? 1 : -1;
}

static int select_item(struct jinja *jinja, const void *settings, struct value **item)
{
    const struct step *step = settings;
    struct value *value = jinja_follow(jinja, *item, step->attribute, NULL);
    int passes =
        jinja_truth(jinja, value && step->builtin ? jinja_apply(jinja, step->builtin, value, &step->arguments) : value);
    return passes < 0 ? -1 : passes != step->rejects;
}

/* Takes the name of a filter or test off the front of the step's arguments. */
static bool take_builtin(struct jinja *jinja, struct step *step, bool is_test)
{
    const struct value *name = jinja_text(jinja, step->arguments.positional->items[0]);
    if (!name)
        return false;
    list_remove(step->arguments.positional, 0);
    if (is_test)
        step->builtin = jinja_find_test(name->text);
    else
        step->builtin = jinja_find_filter(name->text);
    return step->builtin ||
           jinja_fail(jinja, "No %s named '%s'", is_test ? "test" : "filter", jinja_conceal(jinja, name->text));
}

/* Anything false, such as None, counts as empty. */
static struct value *generate(struct jinja *jinja, struct value *source, generator_step *run, const struct step *step)
{
    return jinja_generator(jinja, jinja_truth(jinja, source) ? source : list_new(jinja->arena), run, step);
}

static struct value *filter_map(struct jinja *jinja, struct value **arg, int variant)
{
    struct step *step = ARENA_NEW(jinja->arena, struct step);
    struct value *keywords = arg[2];
    step->arguments = (struct arguments){ arg[1], keywords };
    if (arg[1]->length > 0) {
        if (!take_builtin(jinja, step, false))
            return NULL;
        return generate(jinja, arg[0], map_item, step);
    }
    step->attribute = dict_remove(keywords, "attribute");
    step->fallback = dict_remove(keywords, "default");
    if (!step->attribute || keywords->length > 0)
        return jinja_fail(jinja, "map() takes the name of a filter, or attribute= and default=");
    return generate(jinja, arg[0], map_item, step);
}

static struct value *filter_select(struct jinja *jinja, struct value **arg, int selection)
{
    struct step *step = ARENA_NEW(jinja->arena, struct step);
    struct value *positional = arg[1];
    *step = (struct step){ .arguments = { positional, arg[2] }, .rejects = selection & REJECTS };
    if (selection & BY_ATTRIBUTE) {
        if (!(step->attribute = list_at(positional, 0)))
            return jinja_fail(jinja, "Missing parameter for attribute name");
        list_remove(positional, 0);
    }
    if (positional->length > 0 && !take_builtin(jinja, step, true))
        return NULL;
    return generate(jinja, arg[0], select_item, step);
}

static struct value *filter_method_call(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *method = jinja_python_attribute(jinja, arg[0], arg[1]);
    if (is_undefined(method))
        return value_null();
    return jinja_call(jinja, method, &(struct arguments){ arg[2], arg[3] });
}

static const struct builtin select_filters[] = {
    BUILTIN("map", filter_map, "value, *args, **kwargs"),
    BUILTIN("select", filter_select, "value, *args, **kwargs"),
    VARIANT("reject", filter_select, REJECTS, "value, *args, **kwargs"),
    VARIANT("selectattr", filter_select, BY_ATTRIBUTE, "value, *args, **kwargs"),
    VARIANT("rejectattr", filter_select, BY_ATTRIBUTE | REJECTS, "value, *args, **kwargs"),
    BUILTIN("method_call", filter_method_call, "obj, f_name: str, *args, **kwargs"),
};
REGISTER_FILTERS(select_filters);
