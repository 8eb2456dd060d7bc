/*
 * namespace() objects. Loops build strings and lists in them with `set ns.x = ns.x ~ more`, and a copy for each round
 * would take quadratic time and memory. So such an attribute grows in place for as long as nothing else can refer to
 * it. Reading it ends that, except through jinja_glance, whose callers keep nothing.
 */
#include "states/tree/jinja/python/object.h"

struct namespace
{
    struct value *attributes;
    struct value *growing; /* name to a growth */
};

struct growth {
    struct value *value;
    struct buf text; /* of a string */
};

static const struct object_class growth_class = { .name = "growth" };

static bool namespace_attribute(struct jinja *jinja, struct value *self, struct value *name, struct value **ret)
{
    const struct namespace *namespace = self->object;
    dict_delete(namespace->growing, name);
    *ret = dict_lookup(namespace->attributes, name);
    return true;
}

static const struct jinja_class namespace_class = {
    .base = { "Namespace", NULL },
    .attribute = namespace_attribute,
};

struct value *jinja_namespace(struct jinja *jinja, struct value *attributes)
{
    struct namespace *namespace = ARENA_NEW(jinja->arena, struct namespace);
    *namespace = (struct namespace){ attributes, dict_new(jinja->arena) };
    return value_object(jinja->arena, &namespace_class.base, namespace);
}

struct value *namespace_glance(const struct value *subject, const struct value *name)
{
    const struct namespace *namespace = object_of(subject, &namespace_class);
    if (!namespace)
        return NULL;
    return dict_lookup(namespace->attributes, name);
}

bool namespace_assign(struct jinja *jinja, struct value *subject, struct value *name, struct value *value)
{
    const struct namespace *namespace = object_of(subject, &namespace_class);
    if (!namespace)
        return jinja_fail(jinja, "cannot assign attribute on non-namespace object");
    dict_delete(namespace->growing, name);
    jinja_store(jinja, namespace->attributes, name, value);
    return true;
}

static bool is_sum(const struct node *node)
{
    return node->kind == NODE_BINARY && node->operation == OP_ADD;
}

/* Whether `node` is the target, and then more after + or, for a string, after ~. */
static bool appends_to(const struct node *node, const struct node *target, bool is_string)
{
    const struct node *first = node;
    for (unsigned depth = 0; is_sum(first) && depth < JINJA_NESTING_MAX; depth++)
        first = first->subject;
    if (first->kind == NODE_CONCAT && is_string)
        first = first->items;
    return first != node && first->kind == NODE_ATTRIBUTE && first->subject->kind == NODE_NAME &&
           value_equal(first->value, target->value) && value_equal(first->subject->value, target->subject->value);
}

/* Evaluates all but the first operand of a node that appends_to accepted. What follows ~ becomes plain text. */
static bool collect(struct jinja *jinja, struct scope *scope, const struct node *node, struct value *parts)
{
    if (is_sum(node)) {
        struct value *part =
            collect(jinja, scope, node->subject, parts) ? jinja_evaluate(jinja, scope, node->operand) : NULL;
        if (part)
            list_add(parts, part);
        return part;
    }
    for (const struct node *item = node->kind == NODE_CONCAT ? node->items->next : NULL; item; item = item->next) {
        struct value *text = jinja_text(jinja, jinja_evaluate(jinja, scope, item));
        if (!text)
            return false;
        list_add(parts, text->flavor == FLAVOR_PLAIN ? text : str_with_flavor(jinja->arena, text, FLAVOR_PLAIN));
    }
    return true;
}

static struct growth *growth_of(const struct namespace *namespace, struct value *name, const struct value *current)
{
    const struct value *found = dict_lookup(namespace->growing, name);
    if (found && ((struct growth *)found->object)->value == current)
        return found->object;
    struct arena *arena = namespace->growing->arena;
    struct growth *growth = ARENA_NEW(arena, struct growth);
    growth->text.arena = arena;
    if (current->type == V_STRING)
        buf_add(&growth->text, current->text, current->length);
    if (current->type == V_STRING)
        growth->value = buf_value(&growth->text);
    else
        growth->value = list_copy(arena, current, FLAVOR_PLAIN);
    dict_put(namespace->growing, name, value_object(arena, &growth_class, growth));
    dict_put(namespace->attributes, name, growth->value);
    return growth;
}

static bool grow(struct jinja *jinja, struct growth *growth, const struct value *parts)
{
    struct value *value = growth->value;
    LIST_EACH (part, parts) {
        if (!jinja_afford(jinja, value->length + part->length, value->type == V_LIST ? sizeof(struct value *) : 1))
            return false;
        if (value->type == V_LIST) {
            list_extend(value, part);
        } else {
            buf_add(&growth->text, part->text, part->length);
            value->text = growth->text.data;
            value->length = growth->text.length;
        }
    }
    return true;
}

/* What a value was when it had this length: a macro among the operands may have made it grow. */
static struct value *as_it_was(struct arena *arena, struct value *value, size_t length)
{
    if (value->length <= length)
        return value;
    if (value->type == V_STRING)
        return str_part(arena, value, 0, length);
    struct value *copy = list_copy(arena, value, FLAVOR_PLAIN);
    copy->length = length;
    return copy;
}

int namespace_append(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *subject = scope_find(scope, node->target->subject->value);
    struct value *name = node->target->value;
    struct value *current = namespace_glance(subject, name);
    bool is_string = value_is(current, V_STRING) && current->flavor == FLAVOR_PLAIN && !jinja->autoescape;
    if ((!is_string && !is_plain_list(current)) || !appends_to(node->subject, node->target, is_string))
        return 0;

    size_t length = current->length;
    struct value *parts = list_new(jinja->arena);
    if (!collect(jinja, scope, node->subject, parts))
        return -1;
    current = as_it_was(jinja->arena, current, length);
    bool all_alike = true;
    LIST_EACH (part, parts)
        all_alike = all_alike && part->type == current->type && part->flavor == FLAVOR_PLAIN;
    if (all_alike) {
        if (!grow(jinja, growth_of(subject->object, name, current), parts))
            return -1;
        return 1;
    }
    for (size_t index = 0; current && index < parts->length; index++)
        current = jinja_arithmetic(jinja, OP_ADD, current, parts->items[index]);
    if (current && namespace_assign(jinja, subject, name, current))
        return 1;
    return -1;
}
