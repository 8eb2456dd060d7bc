/* The for tag and its `loop` variable. */
#include "common/base/text.h"
#include "states/tree/jinja/python/object.h"

struct loop {
    const struct node *node;
    struct template *template;
    struct scope *outer;
    const struct value *candidates;
    size_t tested;              /* of the candidates */
    struct value *items;        /* those that passed the loop's condition, which is tested as late as it can be */
    struct value *last_changed; /* holds what changed() last saw */
    size_t index;
    unsigned depth;
};

/* Whether there is an item at `index`. */
static int reach(struct jinja *jinja, struct loop *loop, size_t index)
{
    const struct node *node = loop->node;
    while (node->condition && index >= loop->items->length && loop->tested < loop->candidates->length) {
        struct value *candidate = loop->candidates->items[loop->tested++];
        struct scope *scope = jinja_scope(jinja, loop->outer);
        int passes =
            jinja_assign(jinja, scope, node->target, candidate) ? jinja_condition(jinja, scope, node->condition) : -1;
        if (passes < 0)
            return -1;
        if (passes)
            list_add(loop->items, candidate);
    }
    return index < loop->items->length;
}

static bool attribute_ahead(struct jinja *jinja, struct loop *loop, const char *name, struct value **ret)
{
    bool needs_next = text_equal(name, "last") || text_equal(name, "nextitem");
    if (reach(jinja, loop, needs_next ? loop->index + 1 : SIZE_MAX) < 0)
        return false;
    struct value *next = list_at(loop->items, loop->index + 1);
    int64_t length = (int64_t)loop->items->length;
    int64_t left = length - (int64_t)loop->index;
    if (text_equal(name, "last"))
        *ret = value_bool(!next);
    else if (needs_next)
        *ret = next ? next : jinja_undefined(jinja, "there is no next item");
    else if (text_equal(name, "length"))
        *ret = value_int(jinja->arena, length);
    else if (text_equal(name, "revindex") || text_equal(name, "revindex0"))
        *ret = value_int(jinja->arena, left - text_ends_with(name, "0"));
    return true;
}

static bool loop_attribute(struct jinja *jinja, struct value *self, struct value *name, struct value **ret)
{
    struct loop *loop = self->object;
    if (value_is_text(name, "index") || value_is_text(name, "index0")) {
        *ret = value_int(jinja->arena, (int64_t)loop->index + !text_ends_with(name->text, "0"));
    } else if (value_is_text(name, "depth") || value_is_text(name, "depth0")) {
        *ret = value_int(jinja->arena, loop->depth + !text_ends_with(name->text, "0"));
    } else if (value_is_text(name, "first")) {
        *ret = value_bool(loop->index == 0);
    } else if (value_is_text(name, "previtem")) {
        struct value *previous = list_at(loop->items, loop->index - 1);
        if (previous)
            *ret = previous;
        else
            *ret = jinja_undefined(jinja, "there is no previous item");
    } else {
        return attribute_ahead(jinja, loop, name->text, ret);
    }
    return true;
}

static struct value *loop_cycle(struct jinja *jinja, struct value **arg, int variant)
{
    const struct loop *loop = arg[0]->object;
    const struct value *choices = arg[1];
    if (choices->length == 0)
        return jinja_fail(jinja, "no items for cycling given");
    return choices->items[loop->index % choices->length];
}

static struct value *loop_changed(struct jinja *jinja, struct value **arg, int variant)
{
    const struct loop *loop = arg[0]->object;
    int differs = jinja_compare(jinja, OP_NOT_EQUAL, loop->last_changed->items[0], arg[1]);
    if (differs > 0)
        list_set(loop->last_changed, 0, arg[1]);
    if (differs < 0)
        return NULL;
    return value_bool(differs);
}

static const struct builtin loop_methods[] = {
    BUILTIN("cycle", loop_cycle, "self, *args"),
    BUILTIN("changed", loop_changed, "self, *args"),
    { 0 },
};

static enum flow run_loop(struct jinja *jinja, struct scope *scope, const struct node *node, struct value *iterable,
                          unsigned depth);

static struct value *loop_recurse(struct jinja *jinja, struct value *self, const struct arguments *arguments)
{
    const struct loop *loop = self->object;
    if (!(loop->node->flags & RECURSIVE))
        return jinja_fail(jinja, "The loop must have the 'recursive' marker to be called recursively");
    if (list_length(arguments->positional) != 1 || arguments->keywords)
        return jinja_fail(jinja, "loop() takes one argument");
    struct frame frame;
    if (!jinja_enter(jinja, &frame, "called", loop->template))
        return NULL;
    struct buf captured = { .arena = jinja->arena };
    struct buf *outer = jinja->out;
    jinja->out = &captured;
    enum flow flow = run_loop(jinja, loop->outer, loop->node, arguments->positional->items[0], loop->depth + 1);
    jinja->out = outer;
    jinja_leave(jinja, &frame);
    if (flow == FLOW_FAILED)
        return NULL;
    return jinja_captured(jinja, &captured);
}

static const struct jinja_class loop_class = {
    .base = { "LoopContext", NULL },
    .methods = loop_methods,
    .attribute = loop_attribute,
    .call = loop_recurse,
};

/* Gives FLOW_NEXT if a round ran to its end, which is what decides over the else branch. */
static enum flow run_rounds(struct jinja *jinja, struct loop *loop)
{
    static struct value loop_name = { .type = V_STRING, .text = "loop", .length = sizeof "loop" - 1 };
    const struct node *node = loop->node;
    struct value *self = value_object(jinja->arena, &loop_class.base, loop);
    struct scope *scope = jinja_scope(jinja, loop->outer);
    struct generation generation;
    generation_begin(jinja, &generation);
    enum flow outcome = FLOW_BREAK;
    enum flow flow = FLOW_NEXT;
    int more;
    for (size_t index = 0; flow != FLOW_BREAK && (more = reach(jinja, loop, index)) != 0; index++) {
        if (generation_swap(jinja, &generation))
            scope = jinja_scope(jinja, loop->outer);
        loop->index = index;
        jinja->line = node->line;
        dict_clear(scope->variables);
        if (node->flags & USES_LOOP)
            dict_put(scope->variables, &loop_name, self);
        bool is_ready =
            more > 0 && jinja_spend(jinja, 1) && jinja_assign(jinja, scope, node->target, loop->items->items[index]);
        if (is_ready)
            flow = jinja_execute(jinja, scope, node->body);
        else
            flow = FLOW_FAILED;
        if (flow == FLOW_NEXT || flow == FLOW_FAILED)
            outcome = flow;
        if (flow == FLOW_FAILED)
            break;
    }
    generation_end(jinja, &generation);
    return outcome;
}

static enum flow run_loop(struct jinja *jinja, struct scope *scope, const struct node *node, struct value *iterable,
                          unsigned depth)
{
    struct value *candidates = jinja_items(jinja, iterable);
    if (!candidates)
        return FLOW_FAILED;
    struct loop *loop = ARENA_NEW(jinja->arena, struct loop);
    *loop = (struct loop){
        .node = node,
        .template = jinja->template,
        .outer = scope,
        .candidates = candidates,
        .items = node->condition ? list_new(jinja->arena) : candidates,
        .last_changed = list_new(jinja->arena),
        .depth = depth,
    };
    list_add(loop->last_changed, value_null());
    enum flow flow = run_rounds(jinja, loop);
    if (flow == FLOW_BREAK)
        return jinja_execute(jinja, jinja_scope(jinja, scope), node->items);
    return flow;
}

enum flow jinja_loop(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    return run_loop(jinja, scope, node, jinja_evaluate(jinja, scope, node->subject), 0);
}
