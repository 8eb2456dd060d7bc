/* Evaluates expressions. */
#include "common/base/text.h"
#include "states/facts/grains/grains.h"
#include "states/tree/jinja/python/object.h"

static struct value *from_truth(int truth)
{
    if (truth < 0)
        return NULL;
    return value_bool(truth);
}

struct value *jinja_glance(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *value = NULL;
    if (node->kind == NODE_ATTRIBUTE && node->subject->kind == NODE_NAME)
        value = namespace_glance(scope_find(scope, node->subject->value), node->value);
    return value ? value : jinja_evaluate(jinja, scope, node);
}

int jinja_condition(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    return jinja_truth(jinja, jinja_glance(jinja, scope, node));
}

static struct value *glance_or_evaluate(struct jinja *jinja, struct scope *scope, const struct node *node,
                                        bool may_glance)
{
    if (may_glance)
        return jinja_glance(jinja, scope, node);
    return jinja_evaluate(jinja, scope, node);
}

static struct value *evaluate_list(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *list = list_copy(jinja->arena, NULL, node->kind == NODE_TUPLE ? FLAVOR_TUPLE : FLAVOR_PLAIN);
    for (const struct node *item = node->items; item; item = item->next) {
        struct value *value = jinja_evaluate(jinja, scope, item);
        if (!value)
            return NULL;
        list_add(list, value);
    }
    return list;
}

static struct value *evaluate_dict(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *dict = dict_new(jinja->arena);
    for (const struct node *item = node->items; item; item = item->next->next) {
        struct value *key = jinja_hashable(jinja, jinja_evaluate(jinja, scope, item));
        struct value *value = NULL;
        if (key)
            value = jinja_evaluate(jinja, scope, item->next);
        if (!value)
            return NULL;
        dict_put(dict, key, value);
    }
    return dict;
}

/* `grains` and `opts` have members that take long to compute, so reading one must not compute them all. */
static bool is_lazy(const struct scope *scope, const struct node *node)
{
    return node->kind == NODE_NAME && (value_is_text(node->value, "grains") || value_is_text(node->value, "opts")) &&
           !scope_find(scope, node->value);
}

static struct value *grains_for(struct jinja *jinja, const struct value *key)
{
    if (!value_is(key, V_STRING) || builtin_find(dict_methods, key->text))
        return job_grains(jinja->job);
    struct value *some = dict_new(jinja->arena);
    struct value *grain = job_grain(jinja->job, key->text);
    if (grain)
        dict_set(some, key->text, grain);
    return some;
}

/* Salt's settings also hold the grains and the pillar. */
static struct value *opts_for(struct jinja *jinja, struct scope *scope, const struct node *opts, struct value *key)
{
    if (!value_is_text(key, "grains") && !value_is_text(key, "pillar"))
        return jinja_global(jinja, scope, opts->value);
    struct value *some = dict_new(jinja->arena);
    struct value *member = jinja_global(jinja, scope, key);
    if (!member)
        return NULL;
    dict_put(some, key, member);
    return some;
}

/* A dict that answers for `key` as the lazy one would. */
static struct value *stand_in(struct jinja *jinja, struct scope *scope, const struct node *lazy, struct value *key)
{
    if (value_is_text(lazy->value, "grains"))
        return grains_for(jinja, key);
    return opts_for(jinja, scope, lazy, key);
}

static struct value *evaluate_attribute(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *subject;
    if (is_lazy(scope, node->subject))
        subject = stand_in(jinja, scope, node->subject, node->value);
    else
        subject = jinja_evaluate(jinja, scope, node->subject);
    return jinja_attribute(jinja, subject, node->value);
}

/* Evaluating it runs nothing. */
static bool is_literal(const struct node *node)
{
    return (node->kind == NODE_SIGN ? node->subject : node)->kind == NODE_CONSTANT;
}

static struct value *evaluate_item(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    bool of_lazy = is_lazy(scope, node->subject);
    bool is_position = is_literal(node->operand) && !value_text(node->operand->value);
    struct value *subject = value_null();
    if (!of_lazy)
        subject = glance_or_evaluate(jinja, scope, node->subject, is_position);
    struct value *key = NULL;
    if (subject)
        key = jinja_evaluate(jinja, scope, node->operand);
    if (!key)
        return NULL;
    return jinja_item(jinja, of_lazy ? stand_in(jinja, scope, node->subject, key) : subject, key);
}

static struct value *evaluate_slice(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    bool is_fixed = is_literal(node->items) && is_literal(node->items->next) && is_literal(node->items->next->next);
    struct value *subject = glance_or_evaluate(jinja, scope, node->subject, is_fixed);
    struct value *bounds = subject ? evaluate_list(jinja, scope, node) : NULL;
    if (!bounds)
        return NULL;
    return jinja_slice(jinja, subject, bounds->items);
}

static bool add_keyword(struct jinja *jinja, struct arguments *arguments, struct value *name, struct value *value)
{
    if (name->type != V_STRING)
        return jinja_fail(jinja, "keywords must be strings");
    if (dict_lookup(arguments->keywords, name))
        return jinja_fail(jinja, "got multiple values for keyword argument '%s'", jinja_conceal(jinja, name->text));
    if (!arguments->keywords)
        arguments->keywords = dict_new(jinja->arena);
    dict_put(arguments->keywords, name, value);
    return true;
}

static bool add_argument(struct jinja *jinja, struct arguments *arguments, const struct node *node, struct value *value)
{
    if (node->kind == NODE_PART)
        return add_keyword(jinja, arguments, node->value, value);
    if (node->kind == NODE_SPREAD_KEYWORDS) {
        if (value->type != V_DICT)
            return jinja_defined(jinja, value) &&
                   jinja_fail(jinja, "argument after ** must be a mapping, not %s", value_type_name(value));
        DICT_EACH (pair, value) {
            if (!add_keyword(jinja, arguments, pair->key, pair->value))
                return false;
        }
        return true;
    }
    if (!arguments->positional)
        arguments->positional = list_new(jinja->arena);
    if (node->kind != NODE_SPREAD)
        list_add(arguments->positional, value);
    else if ((value = jinja_items(jinja, value)))
        list_extend(arguments->positional, value);
    return value;
}

bool jinja_arguments(struct jinja *jinja, struct scope *scope, const struct node *first, struct arguments *ret)
{
    *ret = (struct arguments){ 0 };
    for (const struct node *node = first; node; node = node->next) {
        bool is_wrapped = node->kind == NODE_PART || node->kind == NODE_SPREAD || node->kind == NODE_SPREAD_KEYWORDS;
        struct value *value = jinja_evaluate(jinja, scope, is_wrapped ? node->subject : node);
        if (!value || !add_argument(jinja, ret, node, value))
            return false;
    }
    return true;
}

static struct value *evaluate_call(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    const struct node *callee = node->subject;
    struct arguments arguments;
    if (callee->kind == NODE_ATTRIBUTE && value_is_text(callee->value, "get") && is_lazy(scope, callee->subject)) {
        if (!jinja_arguments(jinja, scope, node->items, &arguments))
            return NULL;
        struct value *dict = stand_in(jinja, scope, callee->subject, list_at(arguments.positional, 0));
        if (!dict)
            return NULL;
        return jinja_apply(jinja, jinja_method(dict, "get"), dict, &arguments);
    }
    struct value *function = jinja_evaluate(jinja, scope, callee);
    if (!function || !jinja_arguments(jinja, scope, node->items, &arguments))
        return NULL;
    return jinja_call(jinja, function, &arguments);
}

static struct value *apply_builtin(struct jinja *jinja, struct scope *scope, const struct node *node,
                                   struct value *subject)
{
    struct arguments arguments;
    if (!subject || !jinja_arguments(jinja, scope, node->items, &arguments))
        return NULL;
    if (node->builtin)
        return jinja_apply(jinja, node->builtin, subject, &arguments);
    const char *kind = node->kind == NODE_TEST ? "test" : "filter";
    return jinja_report(jinja,
                        "Jinja syntax error:", arena_printf(jinja->arena, "No %s named '%s'", kind, node->value->text));
}

struct value *jinja_filter_chain(struct jinja *jinja, struct scope *scope, const struct node *node, struct value *body)
{
    if (!node)
        return body;
    struct value *subject = NULL;
    if (jinja_push(jinja))
        subject = jinja_filter_chain(jinja, scope, node->subject, body);
    jinja->shared->stack--;
    return apply_builtin(jinja, scope, node, subject);
}

static struct value *evaluate_builtin(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    bool only_measures = !node->items && (value_is_text(node->value, "length") || value_is_text(node->value, "count"));
    return apply_builtin(jinja, scope, node, glance_or_evaluate(jinja, scope, node->subject, only_measures));
}

static struct value *evaluate_binary(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *left = jinja_evaluate(jinja, scope, node->subject);
    struct value *right = NULL;
    if (left)
        right = jinja_evaluate(jinja, scope, node->operand);
    if (!right)
        return NULL;
    return jinja_arithmetic(jinja, node->operation, left, right);
}

static struct value *evaluate_logic(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *left = jinja_evaluate(jinja, scope, node->subject);
    int truth = jinja_truth(jinja, left);
    if (truth < 0)
        return NULL;
    if (truth == (node->kind == NODE_OR))
        return left;
    return jinja_evaluate(jinja, scope, node->operand);
}

static struct value *evaluate_concat(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *parts = evaluate_list(jinja, scope, node);
    bool as_markup = false;
    LIST_EACH (part, parts)
        as_markup |= jinja->autoescape && part->flavor == FLAVOR_MARKUP;
    struct buf out = { .arena = jinja->arena };
    LIST_EACH (part, parts) {
        const struct value *text = as_markup ? jinja_escape(jinja, part) : jinja_text(jinja, part);
        if (!text || !jinja_afford(jinja, out.length + text->length, 1) ||
            !jinja_spend(jinja, text->length / JINJA_COPIED_PER_STEP))
            return NULL;
        buf_add(&out, text->text, text->length);
    }
    if (!parts)
        return NULL;
    if (as_markup)
        return jinja_captured(jinja, &out);
    return buf_value(&out);
}

static struct value *evaluate_comparison(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    bool against_constant = is_literal(node->items->operand);
    struct value *left = glance_or_evaluate(jinja, scope, node->subject, against_constant);
    int holds = left ? 1 : -1;
    for (const struct node *part = node->items; part && holds > 0; part = part->next) {
        struct value *right = glance_or_evaluate(jinja, scope, part->operand, !part->next);
        if (right)
            holds = jinja_compare(jinja, part->operation, left, right);
        else
            holds = -1;
        left = right;
    }
    return from_truth(holds);
}

static struct value *evaluate_choice(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    int truth = jinja_condition(jinja, scope, node->condition);
    if (truth < 0)
        return NULL;
    const struct node *chosen = truth ? node->subject : node->operand;
    if (chosen)
        return jinja_evaluate(jinja, scope, chosen);
    return jinja_nothing(jinja);
}

static struct value *evaluate_kind(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *value;
    int truth;
    switch (node->kind) {
    case NODE_NAME:
        value = scope_find(scope, node->value);
        return value ? value : jinja_global(jinja, scope, node->value);
    case NODE_LIST:
    case NODE_TUPLE:
        return evaluate_list(jinja, scope, node);
    case NODE_DICT:
        return evaluate_dict(jinja, scope, node);
    case NODE_ATTRIBUTE:
        return evaluate_attribute(jinja, scope, node);
    case NODE_ITEM:
        return evaluate_item(jinja, scope, node);
    case NODE_SLICE:
        return evaluate_slice(jinja, scope, node);
    case NODE_CALL:
        return evaluate_call(jinja, scope, node);
    case NODE_FILTER:
    case NODE_TEST:
        return evaluate_builtin(jinja, scope, node);
    case NODE_NOT:
        truth = jinja_condition(jinja, scope, node->subject);
        if (truth < 0)
            return NULL;
        return value_bool(!truth);
    case NODE_SIGN:
        return jinja_sign(jinja, node->operation, jinja_evaluate(jinja, scope, node->subject));
    case NODE_BINARY:
        return evaluate_binary(jinja, scope, node);
    case NODE_AND:
    case NODE_OR:
        return evaluate_logic(jinja, scope, node);
    case NODE_CONCAT:
        return evaluate_concat(jinja, scope, node);
    case NODE_COMPARE:
        return evaluate_comparison(jinja, scope, node);
    case NODE_CHOICE:
        return evaluate_choice(jinja, scope, node);
    default:
        return node->value;
    }
}

struct value *jinja_evaluate(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    unsigned outer_line = jinja->line;
    jinja->line = node->line;
    struct value *value = NULL;
    if (jinja_push(jinja))
        value = evaluate_kind(jinja, scope, node);
    jinja->shared->stack--;
    jinja->line = outer_line;
    return value;
}
