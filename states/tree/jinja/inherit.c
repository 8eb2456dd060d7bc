/* Running a whole template, with `extends` and blocks. */
#include "states/tree/jinja/python/object.h"

struct definition {
    const struct node *node;
    struct template *template;
};

static const struct object_class definition_class = { .name = "definition" };

static void add_blocks(struct jinja *jinja, struct unit *unit, struct template *template)
{
    for (const struct node *part = template->tree.blocks; part; part = part->next) {
        struct definition *definition = ARENA_NEW(jinja->arena, struct definition);
        *definition = (struct definition){ part->subject, template };
        list_add(dict_child_list(unit->blocks, part->subject->value->text),
                 value_object(jinja->arena, &definition_class, definition));
    }
}

static bool run_with_layouts(struct jinja *jinja, struct unit *unit, const struct template *template)
{
    if (jinja_execute(jinja, unit->top, template->tree.body) == FLOW_FAILED)
        return false;
    struct template *layout = unit->layout;
    struct frame frame;
    if (!layout)
        return true;
    unit->layout = NULL;
    jinja->line = unit->extends_line;
    if (!jinja_enter(jinja, &frame, "extended", layout))
        return false;
    bool succeeded = run_with_layouts(jinja, unit, layout);
    jinja_leave(jinja, &frame);
    return succeeded;
}

struct unit *jinja_run(struct jinja *jinja, struct scope *scope, struct template *template)
{
    struct arena *arena = jinja->arena;
    struct unit *unit = ARENA_NEW(arena, struct unit);
    *unit = (struct unit){ jinja_scope(jinja, scope), dict_new(arena), dict_new(arena), .out = jinja->out };
    unit->top->unit = unit;
    jinja->top = jinja->top ? jinja->top : unit->top;
    add_blocks(jinja, unit, template);
    bool outer = jinja->autoescape;
    jinja->autoescape = false;
    bool succeeded = run_with_layouts(jinja, unit, template);
    jinja->autoescape = outer;
    return succeeded ? unit : NULL;
}

bool jinja_extend(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    const struct import *import;
    if (scope->unit->layout)
        return jinja_fail(jinja, "extended multiple times");
    if (jinja_load(jinja, jinja_evaluate(jinja, scope, node->subject), false, &import) < 0)
        return false;
    scope->unit->layout = import->template;
    scope->unit->extends_line = node->line;
    add_blocks(jinja, scope->unit, import->template);
    return true;
}

/* One definition of a block, as `super` and `self.name` give it. */
struct block {
    const struct value *definitions;
    size_t level;
    struct scope *scope;
};

static struct value *block_value(struct jinja *jinja, struct block block);

static struct value *block_above(struct jinja *jinja, const struct block *block)
{
    if (block->level + 1 == block->definitions->length)
        return jinja_undefined(jinja, "there is no parent block");
    return block_value(jinja, (struct block){ block->definitions, block->level + 1, block->scope });
}

static bool run_block(struct jinja *jinja, const struct block *block)
{
    const struct definition *definition = block->definitions->items[block->level]->object;
    struct scope *scope = jinja_scope(jinja, block->scope);
    struct frame frame;
    dict_set(scope->variables, "super", block_above(jinja, block));
    if (!jinja_enter(jinja, &frame, "called", definition->template))
        return false;
    enum flow flow = jinja_execute(jinja, scope, definition->node->body);
    jinja_leave(jinja, &frame);
    return flow != FLOW_FAILED;
}

static struct value *call_block(struct jinja *jinja, struct value *self, const struct arguments *arguments)
{
    struct buf captured = { .arena = jinja->arena };
    struct buf *outer = jinja->out;
    jinja->out = &captured;
    bool succeeded = run_block(jinja, self->object);
    jinja->out = outer;
    if (!succeeded)
        return NULL;
    return jinja_captured(jinja, &captured);
}

static bool block_attribute(struct jinja *jinja, struct value *self, struct value *name, struct value **ret)
{
    if (value_is_text(name, "super"))
        *ret = block_above(jinja, self->object);
    return true;
}

static const struct jinja_class block_class = {
    .base = { "BlockReference", NULL },
    .attribute = block_attribute,
    .call = call_block,
};

static struct value *block_value(struct jinja *jinja, struct block block)
{
    struct block *copy = ARENA_NEW(jinja->arena, struct block);
    *copy = block;
    return value_object(jinja->arena, &block_class.base, copy);
}

/* What a block that is not scoped sees: the template's top level, and whatever the block around it was given. */
static struct scope *scope_for_block(struct scope *scope)
{
    for (; scope != scope->unit->top; scope = scope->parent) {
        if (dict_get(scope->variables, "super"))
            return scope->parent;
    }
    return scope;
}

bool jinja_block(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct block block = {
        .definitions = dict_lookup(scope->unit->blocks, node->value),
        .scope = node->flags & SCOPED ? scope : scope_for_block(scope),
    };
    if ((node->flags & REQUIRED) && block.definitions->length == 1)
        return jinja_fail(jinja, "Required block '%s' not found", node->value->text);
    return run_block(jinja, &block);
}

static bool self_attribute(struct jinja *jinja, struct value *self, struct value *name, struct value **ret)
{
    const struct unit *unit = self->object;
    const struct value *definitions = dict_lookup(unit->blocks, name);
    if (definitions)
        *ret = block_value(jinja, (struct block){ definitions, 0, unit->top });
    return true;
}

static const struct jinja_class self_class = {
    .base = { "TemplateReference", NULL },
    .attribute = self_attribute,
};

struct value *jinja_self(struct jinja *jinja, struct scope *scope)
{
    return value_object(jinja->arena, &self_class.base, scope->unit);
}
