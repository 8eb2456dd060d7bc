/* Macros, and the `caller` of a call block. */
#include "states/tree/jinja/python/object.h"

/* Every so many levels a call has an arena of its own, so that a wide recursion holds little memory. */
#define DEPTH_PER_ARENA 6

struct macro {
    const struct node *node;
    struct template *template;
    struct scope *scope;
};

static bool bind_extras(struct jinja *jinja, const struct node *node, struct value *variables, struct value *rest,
                        struct value *keywords)
{
    if (node->flags & USES_CALLER) {
        struct value *caller = dict_remove(keywords, "caller");
        dict_set(variables, "caller", value_is_none(caller) ? jinja_undefined(jinja, "No caller defined") : caller);
    }
    if (node->flags & USES_KWARGS)
        dict_set(variables, "kwargs", keywords ? keywords : dict_new(jinja->arena));
    else if (dict_length(keywords) > 0)
        return jinja_fail(jinja, "macro '%s' takes no keyword argument '%s'", node->value->text,
                          jinja_conceal(jinja, keywords->entries[0].key->text));
    if (node->flags & USES_VARARGS)
        dict_set(variables, "varargs", rest);
    else if (rest->length > 0)
        return jinja_fail(jinja, "macro '%s' got %zu argument(s) too many", node->value->text, rest->length);
    return true;
}

/* Leaves out the parameters that the call does not give. */
static bool bind_given(struct jinja *jinja, const struct node *node, struct value *variables,
                       const struct arguments *arguments)
{
    struct value *keywords = NULL;
    if (arguments->keywords)
        keywords = value_shallow_copy(jinja->arena, arguments->keywords);
    size_t taken = 0;
    for (const struct node *parameter = node->items; parameter; parameter = parameter->next) {
        struct value *value = list_at(arguments->positional, taken++);
        if (value || (value = dict_delete(keywords, parameter->value)))
            dict_put(variables, parameter->value, value);
    }
    struct value *rest = list_copy(jinja->arena, NULL, FLAVOR_TUPLE);
    for (; taken < list_length(arguments->positional); taken++)
        list_add(rest, arguments->positional->items[taken]);
    return bind_extras(jinja, node, variables, rest, keywords);
}

/* A default sees the parameters before it. */
static bool bind_defaults(struct jinja *jinja, const struct node *node, struct scope *scope)
{
    for (const struct node *parameter = node->items; parameter; parameter = parameter->next) {
        struct value *name = parameter->value;
        if (dict_lookup(scope->variables, name))
            continue;
        struct value *value;
        if (parameter->subject)
            value = jinja_evaluate(jinja, scope, parameter->subject);
        else
            value = jinja_undefined(jinja, "parameter '%s' was not provided", name->text);
        if (!value)
            return false;
        dict_put(scope->variables, name, value);
    }
    return true;
}

static struct value *run_macro(struct jinja *jinja, const struct macro *macro, const struct arguments *arguments)
{
    struct scope *scope = jinja_scope(jinja, macro->scope);
    struct frame frame;
    if (!bind_given(jinja, macro->node, scope->variables, arguments) ||
        !jinja_enter(jinja, &frame, "called", macro->template))
        return NULL;
    struct value *text = NULL;
    if (bind_defaults(jinja, macro->node, scope))
        jinja_capture(jinja, scope, macro->node->body, &text);
    jinja_leave(jinja, &frame);
    return text;
}

static struct value *call_macro(struct jinja *jinja, struct value *self, const struct arguments *arguments)
{
    if ((jinja->shared->call_depth + 1) % DEPTH_PER_ARENA != 0)
        return run_macro(jinja, self->object, arguments);
    struct arena *outer = jinja->arena;
    AUTO_ARENA struct arena *scratch = arena_scratch(outer);
    jinja->arena = scratch;
    const struct value *text = run_macro(jinja, self->object, arguments);
    jinja->arena = outer;
    return value_copy(outer, text);
}

static bool macro_attribute(struct jinja *jinja, struct value *self, struct value *name, struct value **ret)
{
    const struct node *node = ((const struct macro *)self->object)->node;
    if (value_is_text(name, "name")) {
        *ret = node->value;
    } else if (value_is_text(name, "caller")) {
        *ret = value_bool(node->flags & USES_CALLER);
    } else if (value_is_text(name, "catch_varargs")) {
        *ret = value_bool(node->flags & USES_VARARGS);
    } else if (value_is_text(name, "catch_kwargs")) {
        *ret = value_bool(node->flags & USES_KWARGS);
    } else if (value_is_text(name, "arguments")) {
        *ret = list_copy(jinja->arena, NULL, FLAVOR_TUPLE);
        for (const struct node *parameter = node->items; parameter; parameter = parameter->next)
            list_add(*ret, parameter->value);
    }
    return true;
}

static void print_macro(const struct value *self, struct buf *out)
{
    buf_printf(out, "<Macro '%s'>", ((const struct macro *)self->object)->node->value->text);
}

static const struct jinja_class macro_class = {
    .base = { "Macro", print_macro },
    .attribute = macro_attribute,
    .call = call_macro,
};

struct value *jinja_macro(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct macro *macro = ARENA_NEW(jinja->arena, struct macro);
    *macro = (struct macro){ node, jinja->template, scope };
    return value_object(jinja->arena, &macro_class.base, macro);
}
