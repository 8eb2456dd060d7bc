/* Describing effects, and the kinds of things that belong to no module. */
#include "states/host/effect.h"

const struct kind file_kind = { .name = "file", .inverse = INVERSE_FILES };
const struct kind command_kind = { .name = "command", .inverse = INVERSE_NONE, .name_is_secret = true };
const struct kind python_kind = { .name = "python", .inverse = INVERSE_NONE };
const struct kind call_kind = { .name = "call", .inverse = INVERSE_OF_PARTS };
const struct kind cache_kind = { .name = "cache", .inverse = INVERSE_NOT_NEEDED };
REGISTER_KIND(file_kind);
REGISTER_KIND(command_kind);
REGISTER_KIND(python_kind);
REGISTER_KIND(call_kind);
REGISTER_KIND(cache_kind);

/* The linker provides the section's bounds under these names. */
extern const struct registered_table *const kinds_start[] __asm__("__start_pinch_kinds");
extern const struct registered_table *const kinds_end[] __asm__("__stop_pinch_kinds");

const struct kind *kind_find(const char *name)
{
    return registry_find(kinds_start, kinds_end, name);
}

const char *thing_label(struct arena *arena, const struct thing *thing)
{
    if (thing->kind == &file_kind)
        return thing->name;
    if (thing->kind->name_is_secret)
        return thing->kind->name;
    return arena_printf(arena, "%s:%s", thing->kind->name, thing->name);
}

struct effect *effect_new(struct arena *arena, const struct kind *kind, const char *name, struct value *before,
                          struct value *after)
{
    struct effect *effect = ARENA_NEW(arena, struct effect);
    *effect = (struct effect){ .arena = arena, .thing = { kind, name }, .before = before, .after = after };
    return effect;
}

static struct effect *add_path(struct effect *effect, struct effect_path added)
{
    if (!added.path)
        return effect;
    struct effect_path **end = &effect->paths;
    while (*end)
        end = &(*end)->next;
    *end = ARENA_NEW(effect->arena, struct effect_path);
    **end = added;
    return effect;
}

struct effect *effect_on_file(struct arena *arena, const char *path, unsigned flags, enum gate_scope scope)
{
    enum effect_links links = (flags & FS_NO_FOLLOW) ? EFFECT_LINK_ITSELF : EFFECT_LINK_TARGET;
    return add_path(effect_new(arena, &file_kind, path, NULL, NULL),
                    (struct effect_path){ .path = path, .scope = scope, .links = links });
}

struct effect *effect_writes(struct effect *effect, const char *path)
{
    return add_path(effect, (struct effect_path){ .path = path, .scope = GATE_TREE, .links = EFFECT_LINK_EITHER });
}

struct effect *effect_writes_link(struct effect *effect, const char *path)
{
    return add_path(effect, (struct effect_path){ .path = path, .scope = GATE_TREE, .links = EFFECT_LINK_ITSELF });
}

struct effect *effect_writes_attributes(struct effect *effect, const char *path)
{
    return add_path(effect,
                    (struct effect_path){ .path = path, .scope = GATE_ATTRIBUTES, .links = EFFECT_LINK_EITHER });
}

struct effect *effect_preserves(struct effect *effect, const char *path)
{
    return add_path(effect, (struct effect_path){
                                .path = path, .scope = GATE_TREE, .links = EFFECT_LINK_ITSELF, .is_preserved = true });
}

enum inverse effect_inverse(const struct effect *effect)
{
    return effect->is_irreversible ? INVERSE_NONE : effect->thing.kind->inverse;
}

void effect_list_add(struct effect_list *list, struct effect *effect)
{
    if (list->last)
        list->last->next = effect;
    else
        list->first = effect;
    list->last = effect;
}
