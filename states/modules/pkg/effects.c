/* Describing and declaring the effects of a package manager. */
#include "states/modules/pkg/effects.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "states/host/journal/writer.h"
#include "states/host/policy/policy.h"
#include "states/modules/pkg/contents.h"
#include "states/modules/pkg/holds.h"
#include "states/modules/pkg/restore.h"

#define HELD "held"

struct marks_cache {
    struct arena *arena;
    const char *stamp;
    struct value *automatic;
    struct value *holds; /* NULL until they are asked for */
};

static int automatic_packages(struct packages *packages, const struct value **ret)
{
    struct marks_cache *cache = JOB_CACHE(packages->job, struct marks_cache);
    const char *stamp = arena_printf(packages->arena, "%" PRIu64 " %s", packages->job->host_changes,
                                     packages->provider->stamp(packages));
    if (!text_equal(stamp, cache->stamp)) {
        struct value *names = dict_new(packages->arena);
        if (packages->provider->automatic(packages, names) < 0)
            return err_note(packages->err, "asking which packages were installed automatically");
        if (cache->arena)
            arena_free(cache->arena);
        cache->arena = arena_scratch(packages->job->arena);
        cache->stamp = arena_strdup(cache->arena, stamp);
        cache->automatic = value_copy(cache->arena, names);
        cache->holds = NULL;
    }
    *ret = cache->automatic;
    return 0;
}

/* `version` may be NULL. */
static struct value *new_value(struct arena *arena, const char *state, const char *version)
{
    struct value *value = dict_new(arena);
    dict_set_string(value, "state", state);
    if (version)
        dict_set_string(value, "version", version);
    return value;
}

/* It is partial without `automatic`. */
static struct value *package_value(const struct packages *packages, const char *name, const struct value *automatic)
{
    const struct pkg_db *db = packages->db;
    struct value *value;
    if (dict_get(db->installed, name))
        value = new_value(packages->arena, PKG_STATE_INSTALLED, packages_version(packages, name));
    else if (dict_get(db->broken, name))
        value = new_value(packages->arena, dict_text(db->broken, name, ""), dict_text(db->unfinished, name, ""));
    else if (dict_get(db->leftover, name))
        return new_value(packages->arena, PKG_STATE_LEFTOVER, NULL);
    else
        return value_null();
    if (dict_get(db->broken, name))
        dict_set_bool(value, "unfinished", true);
    if (automatic)
        dict_set_bool(value, "automatic", dict_get(automatic, name) != NULL);
    return value;
}

int package_values(struct packages *packages, struct value **ret)
{
    const struct value *automatic = NULL;
    if (journal_is_wanted(packages->job) && automatic_packages(packages, &automatic) < 0)
        return -1;
    *ret = dict_new(packages->arena);
    const struct value *groups[] = { packages->db->installed, packages->db->broken, packages->db->leftover };
    for (size_t index = 0; index < ARRAY_LENGTH(groups); index++) {
        DICT_EACH (package, groups[index])
            dict_set(*ret, package->key->text, package_value(packages, package->key->text, automatic));
    }
    return 0;
}

/* For after automatic_packages, which keeps the cache fresh. */
static int note_hold(struct packages *packages, const char *name, struct value *value)
{
    struct marks_cache *cache = JOB_CACHE(packages->job, struct marks_cache);
    if (!cache->holds) {
        struct value *holds;
        if (packages_holds(packages, &holds) < 0)
            return -1;
        cache->holds = value_copy(cache->arena, holds);
    }
    if (!value_is_none(value) && list_contains_text(cache->holds, name))
        dict_set_bool(value, HELD, true);
    return 0;
}

static int read_package(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                        struct err *err)
{
    struct packages packages;
    const struct value *automatic;
    if (packages_open(&packages, job, arena, NULL, err) < 0 || automatic_packages(&packages, &automatic) < 0)
        return -1;
    *ret = package_value(&packages, thing->name, automatic);
    return note_hold(&packages, thing->name, *ret);
}

static int read_hold(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                     struct err *err)
{
    struct packages packages;
    struct value *holds;
    if (packages_open(&packages, job, arena, NULL, err) < 0 || packages_holds(&packages, &holds) < 0)
        return -1;
    *ret = value_bool(list_contains_text(holds, thing->name));
    return 0;
}

const struct kind pkg_kind = {
    .name = "pkg",
    .inverse = INVERSE_RESTORE,
    .runs_scripts = true,
    .guard = HELD,
    .read = read_package,
    .restore_together = packages_restore,
};
const struct kind pkg_hold_kind = {
    .name = "pkg_hold",
    .inverse = INVERSE_RESTORE,
    .read = read_hold,
    .restore = hold_restore,
    .resume = hold_resume,
};
/* A run in which the tool chooses the packages, such as a full upgrade. They are declared once it has chosen. */
static const struct kind pkg_transaction_kind = { .name = "pkg_transaction", .inverse = INVERSE_OF_PARTS };
REGISTER_KIND(pkg_kind);
REGISTER_KIND(pkg_hold_kind);
REGISTER_KIND(pkg_transaction_kind);

/* The name is copied, because it may be the database's, which the change replaces. */
static struct effect *database_effect(const struct packages *packages, const struct kind *kind, const char *name,
                                      struct value *before, struct value *after)
{
    struct effect *effect = effect_new(packages->arena, kind, arena_strdup(packages->arena, name), before, after);
    return effect_writes(effect, packages->provider->database);
}

static struct effect *package_effect(const struct packages *packages, const char *name, struct value *after, bool purge)
{
    struct effect *effect = database_effect(packages, &pkg_kind, name, package_value(packages, name, NULL), after);
    if (value_is_none(effect->before) || !journal_is_wanted(packages->job))
        return effect;
    struct packages asking = *packages;
    asking.err = &(struct err){ .arena = packages->arena };
    struct value *paths;
    if (package_settings(&asking, name, purge, &paths) < 0) {
        effect->is_irreversible = true;
        return effect;
    }
    LIST_EACH (path, paths) {
        /* A protected configuration file must not hold up its package's upgrades, and undo could not write it. */
        if (purge || policy_check_path(packages->job, packages->arena, path->text, GATE_TREE, asking.err) == 0)
            effect_preserves(effect, path->text);
    }
    return effect;
}

struct effect *package_install_effect(const struct packages *packages, const char *name, const char *version)
{
    struct value *after = NULL;
    if (version) {
        after = dict_new(packages->arena);
        dict_set_string(after, "version", version);
    }
    return package_effect(packages, name, after, false);
}

struct effect *package_removal_effect(const struct packages *packages, const char *name, bool purge)
{
    /* Only the tool knows whether dpkg keeps a record of its configuration. */
    return package_effect(packages, name, packages->provider->keeps_configuration ? NULL : value_null(), purge);
}

struct effect *package_hold_effect(const struct packages *packages, const char *name, struct value *before, bool hold)
{
    struct effect *effect = database_effect(packages, &pkg_hold_kind, name, before, value_bool(hold));
    return effect_writes(effect, packages->provider->hold_file);
}

void plan_manages_packages(struct plan *plan, const struct value *targets)
{
    DICT_EACH (target, targets)
        plan_manages(plan, &pkg_kind, target->key->text, NULL);
}

int declare_transaction(struct packages *packages, struct host *host, const struct pkg_transaction *transaction,
                        const struct value *foreseen)
{
    const struct value *declared = declared_effects(host, &pkg_kind);
    bool purges = transaction->action == PKG_PURGE || transaction->action == PKG_AUTOPURGE;
    bool names_a_package = declared->length > 0;
    struct value *affected = transaction_versions(packages->arena, transaction);
    dict_update(affected, foreseen);
    DICT_EACH (package, affected) {
        const char *name = package->key->text;
        if (dict_get(declared, name) || strchr(name, '*'))
            continue;
        struct effect *effect;
        if (value_is(dict_get(foreseen, name), V_NULL))
            effect = package_removal_effect(packages, name, purges);
        else
            effect = package_install_effect(packages, name, value_text(package->value));
        if (host_declare(host, effect, packages->err) < 0)
            return -1;
        names_a_package = true;
    }
    if (names_a_package)
        return 0;
    struct effect *whole = database_effect(packages, &pkg_transaction_kind, packages->provider->program, NULL, NULL);
    return host_declare(host, whole, packages->err);
}

int declare_outcome(struct packages *packages, struct host *host, const struct value *before)
{
    struct value *after;
    if (package_values(packages, &after) < 0)
        return -1;
    return declare_version_changes(host, &pkg_kind, NULL, before, after, packages->err);
}

int declare_hold(struct packages *packages, struct host *host, const char *name, bool hold)
{
    const struct value *declared = dict_get(declared_effects(host, &pkg_hold_kind), name);
    if (!declared)
        return host_declare(host, package_hold_effect(packages, name, value_bool(!hold), hold), packages->err);
    struct effect *effect = declared->object;
    if (!effect->before)
        effect->before = value_bool(!hold);
    effect->after = value_bool(hold);
    return 0;
}
