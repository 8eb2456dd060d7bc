/* Runs statements. */
#include "states/tree/jinja/python/object.h"

static enum flow flow_of(bool succeeded)
{
    return succeeded ? FLOW_NEXT : FLOW_FAILED;
}

struct scope *jinja_scope(struct jinja *jinja, struct scope *parent)
{
    struct scope *scope = ARENA_NEW(jinja->arena, struct scope);
    *scope = (struct scope){ dict_new(jinja->arena), parent, parent ? parent->unit : NULL };
    return scope;
}

struct value *scope_find(const struct scope *scope, const struct value *name)
{
    struct value *value = NULL;
    for (; scope && !value; scope = scope->parent)
        value = dict_lookup(scope->variables, name);
    return value;
}

static void define(struct scope *scope, struct value *name, struct value *value)
{
    dict_put(scope->variables, name, value);
    if (scope == scope->unit->top && *name->text != '_')
        dict_put(scope->unit->exports, name, value);
}

static bool unpack(struct jinja *jinja, struct scope *scope, const struct node *tuple, struct value *value)
{
    if (!is_iterable(value))
        return jinja_fail(jinja, "cannot unpack non-iterable %s object", value_type_name(value));
    const struct value *items = jinja_items(jinja, value);
    size_t wanted = 0;
    size_t index = 0;
    if (!items)
        return false;
    for (const struct node *target = tuple->items; target; target = target->next)
        wanted++;
    if (items->length != wanted)
        return jinja_fail(jinja, "%s values to unpack (expected %zu, got %zu)",
                          items->length > wanted ? "too many" : "not enough", wanted, items->length);
    for (const struct node *target = tuple->items; target; target = target->next) {
        if (!jinja_assign(jinja, scope, target, items->items[index++]))
            return false;
    }
    return true;
}

bool jinja_assign(struct jinja *jinja, struct scope *scope, const struct node *target, struct value *value)
{
    if (!value)
        return false;
    if (target->kind == NODE_TUPLE)
        return unpack(jinja, scope, target, value);
    if (target->kind == NODE_ATTRIBUTE)
        return namespace_assign(jinja, scope_find(scope, target->subject->value), target->value, value);
    define(scope, target->value, value);
    return true;
}

static bool write_text(struct jinja *jinja, const struct value *text, bool is_literal)
{
    if (!text || !jinja_weigh(jinja, text))
        return false;
    if (jinja->out->length + text->length > jinja->shared->size_max)
        return jinja_fail(jinja, "the output is longer than %zu MiB", jinja->shared->size_max >> 20);
    buf_add(jinja->out, text->text, text->length);
    if (jinja->map && jinja->out == &jinja->result) {
        struct line_origin origin = { &jinja->template->source, jinja->line, jinja->line };
        for (const struct frame *frame = jinja->frames; frame; frame = frame->outer)
            origin.outer_line = frame->line;
        source_map_add(jinja->map, text, origin, is_literal);
    }
    return true;
}

bool jinja_write(struct jinja *jinja, const struct value *text)
{
    return write_text(jinja, text, false);
}

struct value *jinja_captured(struct jinja *jinja, const struct buf *out)
{
    struct value *text = buf_value(out);
    text->flavor = jinja->autoescape ? FLAVOR_MARKUP : FLAVOR_PLAIN;
    return text;
}

enum flow jinja_capture(struct jinja *jinja, struct scope *scope, const struct node *body, struct value **ret)
{
    struct buf captured = { .arena = jinja->arena };
    struct buf *outer = jinja->out;
    jinja->out = &captured;
    enum flow flow = jinja_execute(jinja, scope, body);
    jinja->out = outer;
    if (flow == FLOW_FAILED)
        *ret = NULL;
    else
        *ret = jinja_captured(jinja, &captured);
    return flow;
}

static enum flow execute_if(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    for (const struct node *branch = node->items; branch; branch = branch->next) {
        jinja->line = branch->line;
        int truth = 1;
        if (branch->condition)
            truth = jinja_condition(jinja, scope, branch->condition);
        if (truth != 0) {
            if (truth < 0)
                return FLOW_FAILED;
            return jinja_execute(jinja, scope, branch->body);
        }
    }
    return FLOW_NEXT;
}

static bool execute_set(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    int appended = 0;
    if (node->target->kind == NODE_ATTRIBUTE)
        appended = namespace_append(jinja, scope, node);
    if (appended != 0)
        return appended > 0;
    return jinja_assign(jinja, scope, node->target, jinja_evaluate(jinja, scope, node->subject));
}

/* A set block or a filter block. */
static enum flow execute_captured(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct scope *inner = jinja_scope(jinja, scope);
    struct value *text;
    enum flow flow = jinja_capture(jinja, inner, node->body, &text);
    if (flow != FLOW_NEXT)
        return flow;
    jinja->line = node->line;
    struct value *value = jinja_filter_chain(jinja, inner, node->subject, text);
    if (node->target)
        return flow_of(jinja_assign(jinja, scope, node->target, value));
    return flow_of(jinja_write(jinja, jinja_text(jinja, value)));
}

static enum flow execute_with(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct scope *inner = jinja_scope(jinja, scope);
    for (const struct node *part = node->items; part; part = part->next) {
        if (!jinja_assign(jinja, inner, part->target, jinja_evaluate(jinja, scope, part->subject)))
            return FLOW_FAILED;
    }
    return jinja_execute(jinja, inner, node->body);
}

static enum flow execute_autoescape(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    int wanted = jinja_condition(jinja, scope, node->subject);
    if (wanted < 0)
        return FLOW_FAILED;
    bool outer = jinja->autoescape;
    jinja->autoescape = wanted;
    enum flow flow = jinja_execute(jinja, jinja_scope(jinja, scope), node->body);
    jinja->autoescape = outer;
    return flow;
}

static bool execute_call_block(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *callee = jinja_evaluate(jinja, scope, node->subject->subject);
    struct arguments arguments;
    if (!callee || !jinja_arguments(jinja, scope, node->subject->items, &arguments))
        return false;
    if (!arguments.keywords)
        arguments.keywords = dict_new(jinja->arena);
    dict_put(arguments.keywords, node->value, jinja_macro(jinja, scope, node));
    return jinja_write(jinja, jinja_text(jinja, jinja_call(jinja, callee, &arguments)));
}

/* After `extends`, a template speaks only through its layout. */
static enum flow execute_output(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    if (scope->unit->layout && scope->unit->out == jinja->out)
        return FLOW_NEXT;
    if (node->kind == NODE_TEXT)
        return flow_of(write_text(jinja, node->value, true));
    if (node->kind == NODE_BLOCK)
        return flow_of(jinja_block(jinja, scope, node));
    return flow_of(jinja_write(jinja, jinja_print(jinja, jinja_glance(jinja, scope, node->subject))));
}

static enum flow execute_kind(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    switch (node->kind) {
    case NODE_TEXT:
    case NODE_PRINT:
    case NODE_BLOCK:
        return execute_output(jinja, scope, node);
    case NODE_DO:
        return flow_of(jinja_evaluate(jinja, scope, node->subject));
    case NODE_IF:
        return execute_if(jinja, scope, node);
    case NODE_FOR:
        return jinja_loop(jinja, scope, node);
    case NODE_BREAK:
        return FLOW_BREAK;
    case NODE_CONTINUE:
        return FLOW_CONTINUE;
    case NODE_SET:
        return flow_of(execute_set(jinja, scope, node));
    case NODE_SET_BLOCK:
    case NODE_FILTER_BLOCK:
        return execute_captured(jinja, scope, node);
    case NODE_WITH:
        return execute_with(jinja, scope, node);
    case NODE_AUTOESCAPE:
        return execute_autoescape(jinja, scope, node);
    case NODE_MACRO:
        define(scope, node->value, jinja_macro(jinja, scope, node));
        return FLOW_NEXT;
    case NODE_CALL_BLOCK:
        return flow_of(execute_call_block(jinja, scope, node));
    case NODE_EXTENDS:
        return flow_of(jinja_extend(jinja, scope, node));
    case NODE_INCLUDE:
        return flow_of(jinja_include(jinja, scope, node));
    case NODE_IMPORT:
        return flow_of(jinja_import(jinja, scope, node));
    case NODE_FROM:
        return flow_of(jinja_import_from(jinja, scope, node));
    default:
        return jinja_execute(jinja, scope, node->body);
    }
}

enum flow jinja_execute(struct jinja *jinja, struct scope *scope, const struct node *body)
{
    enum flow flow = FLOW_NEXT;
    for (const struct node *node = body; node && flow == FLOW_NEXT; node = node->next) {
        jinja->line = node->line;
        if (jinja_push(jinja))
            flow = execute_kind(jinja, scope, node);
        else
            flow = FLOW_FAILED;
        jinja->shared->stack--;
    }
    return flow;
}
