/* Describing and declaring the effects of a package manager. */
#include "states/modules/pkg/effects.h"

const struct kind pkg_kind = { .name = "pkg", .inverse = INVERSE_NONE };
const struct kind pkg_hold_kind = { .name = "pkg_hold", .inverse = INVERSE_NONE };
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

struct effect *package_effect(const struct packages *packages, const char *name, struct value *after)
{
    struct value *before = value_null();
    if (dict_get(packages->db->installed, name))
        before = value_string(packages->arena, packages_version(packages, name));
    return database_effect(packages, &pkg_kind, name, before, after);
}

struct effect *package_install_effect(const struct packages *packages, const char *name, const char *version)
{
    return package_effect(packages, name, version ? value_string(packages->arena, version) : NULL);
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

int declare_transaction(struct packages *packages, struct host *host, const struct pkg_transaction *transaction)
{
    const struct value *declared = declared_effects(host, &pkg_kind);
    bool removes = transaction->action == PKG_REMOVE || transaction->action == PKG_PURGE;
    bool names_a_package = declared->length > 0;
    DICT_EACH (target, transaction->targets) {
        const char *name = target->key->text;
        if (dict_get(declared, name) || strchr(name, '*'))
            continue;
        struct effect *effect = package_install_effect(packages, name, value_text(target->value));
        if (removes)
            effect->after = value_null();
        if (host_declare(host, effect, packages->err) < 0)
            return -1;
        names_a_package = true;
    }
    if (names_a_package)
        return 0;
    struct effect *whole = database_effect(packages, &pkg_transaction_kind, packages->provider->program, NULL, NULL);
    return host_declare(host, whole, packages->err);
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
