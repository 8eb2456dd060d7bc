/* One run of the package manager: what it will change, whether the holds allow that, and what it did change. */
#include "common/base/text.h"
#include "states/modules/pkg/holds.h"
#include "states/modules/pkg/units.h"

void packages_add_differences(const struct value *before, const struct value *after, struct value *changes)
{
    DICT_EACH (package, after) {
        const char *old = dict_text(before, package->key->text, "");
        if (!text_equal(old, package->value->text))
            changes_add(changes, package->key->text, old, package->value->text);
    }
    DICT_EACH (package, before) {
        if (!dict_lookup(after, package->key))
            changes_add(changes, package->key->text, package->value->text, "");
    }
}

/* What the transaction names, as {name: version, or null for a removal}. The tool chooses for the rest. */
static struct value *stated_outcome(struct arena *arena, const struct pkg_transaction *transaction)
{
    bool removes = transaction->action == PKG_REMOVE || transaction->action == PKG_PURGE;
    struct value *outcome = dict_new(arena);
    const struct value *versions = transaction_versions(arena, transaction);
    DICT_EACH (removal, transaction->removals)
        dict_put(outcome, removal->key, value_null());
    DICT_EACH (package, versions) {
        if (removes)
            dict_put(outcome, package->key, value_null());
        else if (value_text(package->value))
            dict_put(outcome, package->key, package->value);
    }
    return outcome;
}

static struct value *foreseen_outcome(struct packages *packages, const struct pkg_transaction *transaction)
{
    if (packages->options->download_only)
        return dict_new(packages->arena);
    struct value *outcome = stated_outcome(packages->arena, transaction);
    struct value *simulated = dict_new(packages->arena);
    /* What fails here fails the real run too, which gives the tool's whole message. */
    if (packages->provider->foresee(packages, transaction, simulated) < 0)
        err_clear(packages->err);
    dict_update(outcome, simulated);
    return outcome;
}

static int run(struct packages *packages, struct host *host, const struct pkg_transaction *transaction,
               const struct value *outcome, struct value *changes)
{
    struct value *values;
    struct unit_watch *units;
    if (declare_transaction(packages, host, transaction, outcome) < 0 || package_values(packages, &values) < 0 ||
        units_declare(packages, host, outcome, &units) < 0)
        return -1;
    const struct value *before = packages_flatten(packages->arena, packages->db->installed);
    uint64_t host_changes = packages->job->host_changes;
    int status = packages->provider->transact(packages, host, transaction);
    packages_discount_changes(packages, host_changes);
    if (packages_reload(packages) < 0)
        return -1;
    packages_add_differences(before, packages_flatten(packages->arena, packages->db->installed), changes);
    if (declare_outcome(packages, host, values) < 0 || units_note_restarts(packages, host, units) < 0 ||
        units_note_arrivals(packages, host, values) < 0)
        return -1;
    return status;
}

/* Releases those of `holds` that the transaction is about, and moves them to `released`. */
static int release(struct packages *packages, struct host *host, const struct pkg_transaction *transaction,
                   struct value *holds, struct value *released)
{
    const struct value *named = transaction_versions(packages->arena, transaction);
    bool upgrades_all = transaction->action == PKG_UPGRADE && named->length == 0;
    for (size_t index = holds->length; index-- > 0;) {
        struct value *name = holds->items[index];
        bool is_named = dict_lookup(named, name) || dict_lookup(transaction->removals, name);
        if (!is_named && !(upgrades_all && dict_lookup(packages->db->installed, name)))
            continue;
        if (packages_set_hold(packages, host, name->text, false) < 0)
            return -1;
        list_add(released, name);
        list_remove(holds, index);
    }
    return packages_reload(packages);
}

/* A hold goes with its package. */
static int hold_again(struct packages *packages, struct host *host, const struct value *released)
{
    LIST_EACH (name, released) {
        bool is_there = dict_lookup(packages->db->installed, name) || dict_lookup(packages->db->broken, name);
        if (is_there && (packages_set_hold(packages, host, name->text, true) < 0 || packages_reload(packages) < 0))
            return -1;
    }
    return 0;
}

static int run_within_holds(struct packages *packages, struct host *host, const struct pkg_transaction *transaction,
                            struct value *released, struct value *changes)
{
    struct value *holds;
    if (packages_holds(packages, &holds) < 0)
        return -1;
    if (packages->options->update_holds && release(packages, host, transaction, holds, released) < 0)
        return -1;
    const struct value *outcome = foreseen_outcome(packages, transaction);
    if (packages_check_holds(packages, holds, outcome) < 0)
        return -1;
    /* The same version again moves nothing, but apt refuses it for a held package. */
    if (transaction->action == PKG_REINSTALL && release(packages, host, transaction, holds, released) < 0)
        return -1;
    return run(packages, host, transaction, outcome, changes);
}

int packages_transact(struct packages *packages, struct host *host, const struct pkg_transaction *transaction,
                      struct value *changes)
{
    struct value *released = list_new(packages->arena);
    int status = run_within_holds(packages, host, transaction, released, changes);
    struct err cause = *packages->err;
    /* The holds come back also after a failure. */
    if (hold_again(packages, host, released) < 0) {
        if (status < 0)
            return err_note(packages->err, "%s\nholding the packages again", cause.text);
        return err_note(packages->err, "holding the packages again");
    }
    *packages->err = cause;
    return status;
}
