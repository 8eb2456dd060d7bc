/* Turning the difference between two lists of packages into changes and effects. */
#include "states/kit/package_changes.h"

void changes_add(struct value *changes, const char *name, const char *old, const char *new)
{
    struct value *change = dict_child(changes, name);
    dict_set_string(change, "old", old);
    dict_set_string(change, "new", new);
}

struct value *declared_effects(struct host *host, const struct kind *kind)
{
    struct value *by_name = dict_new(host->arena);
    for (struct effect *effect = host->job->effect_scope->effects->first; effect; effect = effect->next) {
        if (effect->thing.kind == kind)
            dict_set(by_name, effect->thing.name, value_object(host->arena, NULL, effect));
    }
    return by_name;
}

static struct value *version_in(const struct value *versions, const struct value *name)
{
    struct value *version = dict_lookup(versions, name);
    return version ? version : value_null();
}

int declare_version_changes(struct host *host, const struct kind *kind, struct value *where, const struct value *before,
                            const struct value *after, struct err *err)
{
    const struct value *declared = declared_effects(host, kind);
    DICT_EACH (entry, declared) {
        struct effect *effect = entry->value->object;
        effect->after = version_in(after, entry->key);
    }
    /* The tool also changes packages that nobody named, such as dependencies. Those are declared after the fact. */
    struct value *either = value_shallow_copy(host->arena, before);
    dict_update(either, after);
    DICT_EACH (package, either) {
        struct value *old = version_in(before, package->key);
        struct value *new = version_in(after, package->key);
        if (value_equal(old, new) || dict_lookup(declared, package->key))
            continue;
        struct effect *effect = effect_new(host->arena, kind, package->key->text, old, new);
        effect->thing.where = where;
        effect->has_happened = true;
        if (host_declare(host, effect, err) < 0)
            return -1;
    }
    return 0;
}
