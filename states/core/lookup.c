/* Who serves a name: the tree's Python, a built-in, Salt's library or nobody. */
#include "states/core/lookup.h"

#include <string.h>

/* The linker provides the section's bounds under these names. */
extern const struct registered_table *const bridges_start[] __asm__("__start_pinch_bridges") __attribute__((weak));
extern const struct registered_table *const bridges_end[] __asm__("__stop_pinch_bridges") __attribute__((weak));

const struct python_bridge *python_bridge(void)
{
    return registry_find(bridges_start, bridges_end, PYTHON_BRIDGE_NAME);
}

bool lookup_tree_has(struct job *job, enum name_kind kind, const char *name)
{
    const struct python_bridge *bridge = python_bridge();
    return bridge && bridge->tree_has(job, kind, name);
}

const struct function *lookup_function(struct job *job, const char *name)
{
    const struct function *function = function_find(name);
    if (!function || lookup_tree_has(job, NAME_FUNCTION, name))
        return NULL;
    return function;
}

const struct state *lookup_state(struct job *job, const char *name)
{
    const struct state *state = state_find(name);
    if (!state || lookup_tree_has(job, NAME_STATE, name))
        return NULL;
    return state;
}

bool lookup_is_built_in(enum name_kind kind, const char *name)
{
    if (kind == NAME_STATE)
        return state_find(name) != NULL;
    return kind == NAME_FUNCTION && function_find(name) != NULL;
}

enum server lookup_server(struct job *job, enum name_kind kind, const char *name)
{
    if (lookup_tree_has(job, kind, name))
        return SERVER_TREE;
    if (lookup_is_built_in(kind, name))
        return SERVER_BUILT_IN;
    if (strchr(name, '.') && python_bridge()->has(job, kind, name))
        return SERVER_LIBRARY;
    return SERVER_NOBODY;
}

bool lookup_exists(struct job *job, enum name_kind kind, const char *name)
{
    /* A built-in spares reading the index. */
    return lookup_is_built_in(kind, name) || lookup_server(job, kind, name) != SERVER_NOBODY;
}

struct value *lookup_names(struct job *job, struct arena *arena, enum name_kind kind)
{
    struct value *all = kind == NAME_STATE ? state_names(arena) : function_names(arena);
    struct value *unique = dict_new(arena);
    list_extend(all, python_bridge()->names(job, arena, kind));
    list_sort(all);
    LIST_EACH (name, all)
        dict_put(unique, name, name);
    return dict_keys(arena, unique);
}
