/* The tags that bring in another template. */
#include "states/tree/jinja/python/object.h"

struct module {
    struct template *template;
    const struct value *exports;
    struct value *output;
};

static bool module_attribute(struct jinja *jinja, struct value *self, struct value *name, struct value **ret)
{
    *ret = dict_lookup(((const struct module *)self->object)->exports, name);
    return true;
}

static struct value *module_text(const struct value *self)
{
    return ((const struct module *)self->object)->output;
}

static const struct jinja_class module_class = {
    .base = { "TemplateModule", NULL },
    .attribute = module_attribute,
    .text = module_text,
};

static void copy_variables(struct jinja *jinja, const struct scope *scope, struct value *variables)
{
    for (; scope && scope != jinja->globals; scope = scope->parent) {
        DICT_EACH (pair, scope->variables) {
            if (!dict_lookup(variables, pair->key))
                dict_put(variables, pair->key, pair->value);
        }
    }
}

/* With context, a module sees the variables as they are now. Without, it sees its own place in the tree. */
static struct value *run_module(struct jinja *jinja, const struct scope *context, struct template *template)
{
    struct scope *scope = jinja_scope(jinja, jinja->globals);
    if (context)
        copy_variables(jinja, context, scope->variables);
    else
        dict_update(scope->variables, jinja->place);

    struct frame frame;
    if (!jinja_enter(jinja, &frame, "imported", template))
        return NULL;
    struct buf output = { .arena = jinja->arena };
    struct buf *outer = jinja->out;
    jinja->out = &output;
    const struct unit *unit = jinja_run(jinja, scope, template);
    jinja->out = outer;
    jinja_leave(jinja, &frame);
    if (!unit)
        return NULL;
    struct module *module = ARENA_NEW(jinja->arena, struct module);
    *module = (struct module){ template, unit->exports, buf_value(&output) };
    return value_object(jinja->arena, &module_class.base, module);
}

/* Without context a template runs once a render, and all who import it share what it made. */
static struct value *module_of(struct jinja *jinja, const struct scope *scope, const struct node *node,
                               const struct import *import)
{
    if (node->flags & WITH_CONTEXT)
        return run_module(jinja, scope, import->template);
    struct value *module = list_at(import->module, 0);
    if (!module && (module = run_module(jinja, NULL, import->template)))
        list_add(import->module, module);
    return module;
}

static struct value *import_module(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    const struct import *import;
    if (jinja_load(jinja, jinja_evaluate(jinja, scope, node->subject), false, &import) < 0)
        return NULL;
    return module_of(jinja, scope, node, import);
}

bool jinja_include(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    const struct import *import;
    int found = jinja_load(jinja, jinja_evaluate(jinja, scope, node->subject), node->flags & IGNORE_MISSING, &import);
    if (found <= 0)
        return found == 0;
    if (!(node->flags & WITH_CONTEXT))
        return jinja_write(jinja, jinja_text(jinja, module_of(jinja, scope, node, import)));
    struct frame frame;
    if (!jinja_enter(jinja, &frame, "included", import->template))
        return false;
    bool succeeded = jinja_run(jinja, scope, import->template);
    jinja_leave(jinja, &frame);
    return succeeded;
}

/* A file of defaults gives the same text render after render, and a copy of its data costs less than reading it. */
static struct value *load_module(struct jinja *jinja, const struct builtin *loader, struct value *value)
{
    const struct module *module = value->object;
    struct template *template = module->template;
    if (template->loader == loader && value_equal(template->loaded_text, module->output)) {
        if (!jinja_weigh(jinja, template->loaded_data))
            return NULL;
        return value_copy(jinja->arena, template->loaded_data);
    }
    struct value *data = jinja_apply(jinja, loader, value, NULL);
    if (data && !template->loader) {
        template->loader = loader;
        template->loaded_text = value_copy(template->arena, module->output);
        template->loaded_data = value_copy(template->arena, data);
    }
    return data;
}

const struct source_text *jinja_module_source(const struct value *value)
{
    const struct module *module = object_of(value, &module_class);
    return module ? &module->template->source : NULL;
}

/* What a template imports, it does not pass on. */
static void define_imported(struct scope *scope, struct value *name, struct value *value)
{
    dict_put(scope->variables, name, value);
    if (scope == scope->unit->top)
        dict_delete(scope->unit->exports, name);
}

bool jinja_import(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    struct value *module = import_module(jinja, scope, node);
    if (module && node->builtin)
        return jinja_assign(jinja, scope, node->target, load_module(jinja, node->builtin, module));
    if (module)
        define_imported(scope, node->target->value, module);
    return module;
}

bool jinja_import_from(struct jinja *jinja, struct scope *scope, const struct node *node)
{
    const struct module *module = object_of(import_module(jinja, scope, node), &module_class);
    for (const struct node *part = node->items; module && part; part = part->next) {
        struct value *value = dict_lookup(module->exports, part->value);
        if (!value)
            value = jinja_undefined(jinja, "the template '%s' (imported on line %u) does not export the name '%s'",
                                    module->template->source.name, node->line, part->value->text);
        define_imported(scope, part->target->value, value);
    }
    return module;
}
