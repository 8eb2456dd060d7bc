/* The job's changes to the environment, kept apart from the real one. */
#include "common/os/environment.h"

#include "common/base/text.h"

/* By name: the text, or null for one that was unset. */
static struct value *changes;

const char *environment_get(const char *name)
{
    const struct value *changed = dict_get(changes, name);
    if (changed)
        return value_text(changed);
    return getenv(name);
}

struct value *environment_all(struct arena *arena)
{
    struct value *variables = dict_new(arena);
    for (char *const *entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (equals)
            dict_put(variables, value_string_n(arena, *entry, (size_t)(equals - *entry)),
                     value_string(arena, equals + 1));
    }
    DICT_EACH (change, changes) {
        if (value_is_none(change->value))
            dict_remove(variables, change->key->text);
        else
            dict_set_string(variables, change->key->text, change->value->text);
    }
    return variables;
}

int environment_set(const char *name, const char *text, struct err *err)
{
    if (!*name || strchr(name, '='))
        return err_sys(err, EINVAL, "setenv", name);
    if (!changes)
        changes = dict_new(arena_new());
    dict_set_string(changes, name, text);
    return 0;
}
