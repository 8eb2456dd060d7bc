/* The functions that every template has. */

#include "common/base/text.h"
#include "common/crypto/random.h"
#include "states/tree/jinja/filters/filters.h"

static struct value *global_dict(struct jinja *jinja, struct value **arg, int is_ordered)
{
    struct value *dict = dict_new(jinja->arena);
    dict->is_ordered = is_ordered;
    if (!jinja_update(jinja, dict, list_at(arg[0], 0)))
        return NULL;
    return jinja_update(jinja, dict, arg[1]);
}

static struct value *global_namespace(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *attributes = global_dict(jinja, arg, false);
    if (!attributes)
        return NULL;
    return jinja_namespace(jinja, attributes);
}

struct cycler {
    const struct value *items;
    size_t position;
};

static struct value *cycler_next(struct jinja *jinja, struct value **arg, int variant)
{
    struct cycler *cycler = arg[0]->object;
    return cycler->items->items[cycler->position++ % cycler->items->length];
}

static struct value *cycler_reset(struct jinja *jinja, struct value **arg, int variant)
{
    ((struct cycler *)arg[0]->object)->position = 0;
    return value_null();
}

static bool cycler_attribute(struct jinja *jinja, struct value *self, struct value *name, struct value **ret)
{
    const struct cycler *cycler = self->object;
    if (value_is_text(name, "current"))
        *ret = cycler->items->items[cycler->position % cycler->items->length];
    return true;
}

static struct value *global_cycler(struct jinja *jinja, struct value **arg, int variant)
{
    static const struct builtin methods[] = {
        BUILTIN("next", cycler_next, "self"),
        BUILTIN("reset", cycler_reset, "self"),
        { 0 },
    };
    static const struct jinja_class cycler_class = { { "Cycler", NULL }, methods, .attribute = cycler_attribute };
    if (arg[0]->length == 0)
        return jinja_fail(jinja, "cycler(): at least one item has to be provided");
    struct cycler *cycler = ARENA_NEW(jinja->arena, struct cycler);
    cycler->items = arg[0];
    return value_object(jinja->arena, &cycler_class.base, cycler);
}

struct joiner {
    struct value *separator;
    bool was_called;
};

static struct value *call_joiner(struct jinja *jinja, struct value *self, const struct arguments *arguments)
{
    struct joiner *joiner = self->object;
    bool is_first = !joiner->was_called;
    joiner->was_called = true;
    if (is_first)
        return value_string(jinja->arena, "");
    return joiner->separator;
}

static struct value *global_joiner(struct jinja *jinja, struct value **arg, int variant)
{
    static const struct jinja_class joiner_class = { { "Joiner", NULL }, .call = call_joiner };
    struct joiner *joiner = ARENA_NEW(jinja->arena, struct joiner);
    joiner->separator = arg[0] ? arg[0] : value_string(jinja->arena, ", ");
    return value_object(jinja->arena, &joiner_class.base, joiner);
}

static struct value *global_lipsum(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *words =
        text_words(jinja->arena, "lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor");
    int64_t count = arg[0]->integer;
    int64_t least = arg[2]->integer;
    int64_t most = arg[3]->integer;
    bool as_html = arg[1]->boolean;
    struct buf out = { .arena = jinja->arena };
    if (least < 1 || most <= least)
        return jinja_fail(jinja, "lipsum(): 'min' must be above 0 and below 'max'");
    for (int64_t paragraph = 0; paragraph < count; paragraph++) {
        uint64_t length = (uint64_t)least + random_below(NULL, (uint64_t)(most - least));
        if (!jinja_afford(jinja, out.length / 8 + length, 8) || !jinja_spend(jinja, length))
            return NULL;
        if (paragraph > 0)
            buf_add_text(&out, as_html ? "\n" : "\n\n");
        buf_add_text(&out, as_html ? "<p>Lorem" : "Lorem");
        for (uint64_t word = 1; word < length; word++)
            buf_printf(&out, " %s", words->items[word % words->length]->text);
        buf_add_text(&out, as_html ? ".</p>" : ".");
    }
    return str_with_flavor(jinja->arena, buf_value(&out), as_html ? FLAVOR_MARKUP : FLAVOR_PLAIN);
}

static struct value *global_raise(struct jinja *jinja, struct value **arg, int variant)
{
    return jinja_fail(jinja, "%s", jinja_conceal(jinja, arg[0]->text));
}

/* Targets and their results in turns, and last the result for a minion that none matches. */
static struct value *global_ifelse(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *turns = arg[0];
    if (turns->length % 2 == 0)
        return jinja_fail(jinja, "The ifelse function must have an odd number of arguments!");
    struct value *lookup = dict_new(jinja->arena);
    struct value *positional = list_new(jinja->arena);
    for (size_t index = 0; index + 1 < turns->length; index += 2) {
        struct value *target = jinja_hashable(jinja, turns->items[index]);
        if (!target)
            return NULL;
        if (target->type != V_BOOL || target->boolean)
            dict_put(lookup, target->type == V_BOOL ? value_string(jinja->arena, "*") : target,
                     turns->items[index + 1]);
    }
    dict_set(lookup, "ifelse-default", turns->items[turns->length - 1]);
    dict_set_string(arg[1], "default", "ifelse-default");
    list_add(positional, lookup);
    return jinja_call_function(jinja, "match.filter_by", &(struct arguments){ positional, arg[1] });
}

static struct value *global_show_full_context(struct jinja *jinja, struct value **arg, int variant)
{
    static const char *const shared[] = { "grains", "opts", "pillar" };
    struct value *context = dict_new(jinja->arena);
    for (size_t index = 0; index < ARRAY_LENGTH(shared); index++) {
        struct value *value = jinja_global(jinja, jinja->globals, value_string(jinja->arena, shared[index]));
        if (!value)
            return NULL;
        dict_set(context, shared[index], value);
    }
    dict_update(context, jinja->globals->variables);
    DICT_EACH (pair, jinja->top->variables) {
        struct value *value = pair->value;
        dict_put(context, pair->key,
                 value->type == V_OBJECT ? value_printf(jinja->arena, "<%s>", value_type_name(value)) : value);
    }
    return context;
}

static const struct builtin function_globals[] = {
    VARIANT("dict", global_dict, false, "*args, **kwargs"),
    VARIANT("odict", global_dict, true, "*args, **kwargs"),
    BUILTIN("namespace", global_namespace, "*args, **kwargs"),
    BUILTIN("cycler", global_cycler, "*items"),
    BUILTIN("joiner", global_joiner, "sep=..."),
    BUILTIN("lipsum", global_lipsum, "n: int=5, html: flag=True, min: int=20, max: int=100"),
    BUILTIN("raise", global_raise, "msg: text"),
    OUTSIDE("ifelse", global_ifelse, 0, "*args, **kwargs"),
    BUILTIN("show_full_context", global_show_full_context, ""),
};
REGISTER_GLOBALS(function_globals);
