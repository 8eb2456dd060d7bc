/* Leading packages back to their earlier versions in one transaction, which may touch no other package. */
#include "states/modules/pkg/restore.h"

#include "common/base/log.h"
#include "common/base/text.h"
#include "states/host/undo_context.h"
#include "states/modules/pkg/contents.h"
#include "states/modules/pkg/holds.h"
#include "states/modules/pkg/kept_files.h"

/* The run may have moved a held package, which then moves back and stays held. */
static const struct pkg_options restoring_options = { .update_holds = true };

struct restoring {
    struct packages packages;
    struct value *wanted; /* {name: the value of pkg_kind} */
    struct value *targets;
    struct value *files;
    struct value *file_versions;
    struct value *removals;
    bool downgrades;
};

/* While undo only checks: the values that the later steps of the run would have been taken back to by now. */
struct checked_packages {
    struct value *wanted;
};

/* NULL unless the value is that of a package with its files. */
static const char *version_of(const struct value *value)
{
    return dict_text(value, "version", NULL);
}

static bool is_present(const struct packages *packages, const struct value *name)
{
    return dict_lookup(packages->db->installed, name) || dict_lookup(packages->db->broken, name);
}

static void add_target(struct restoring *work, const char *name, const char *version)
{
    struct packages *packages = &work->packages;
    const char *file = kept_file_find(packages, name, version);
    if (!file)
        file = packages->provider->cached_file(packages, name, version);
    if (file)
        list_add_string(work->files, file);
    dict_set_string(file ? work->file_versions : work->targets, name, version);
    work->downgrades |= packages_satisfy(packages, name, arena_printf(packages->arena, ">%s", version), false);
}

static void add_difference(struct restoring *work, struct value *name, const struct value *wanted)
{
    const struct packages *packages = &work->packages;
    if (!version_of(wanted)) {
        if (is_present(packages, name))
            dict_put(work->removals, name, value_null());
        return;
    }
    /* No tool leads back to a package that was half installed, so its version is enough. */
    if (dict_flag(wanted, "unfinished", false) &&
        value_is_text(dict_lookup(packages->db->unfinished, name), version_of(wanted)))
        return;
    const struct value *installed = dict_lookup(packages->db->installed, name);
    const struct value *versions = text_split(packages->arena, version_of(wanted), ",");
    LIST_EACH (version, versions) {
        if (!list_contains(installed, version))
            add_target(work, name->text, version->text);
    }
    /* Kernels are installed side by side, so the earlier one replaces nothing. */
    LIST_EACH (version, installed) {
        if (installed->length > versions->length && !list_contains(versions, version))
            dict_set_string(work->removals, name->text, version->text);
    }
}

static struct pkg_transaction work_out_transaction(struct restoring *work, const struct value *wanted)
{
    struct arena *arena = work->packages.arena;
    work->targets = dict_new(arena);
    work->files = list_new(arena);
    work->file_versions = dict_new(arena);
    work->removals = dict_new(arena);
    DICT_EACH (package, wanted)
        add_difference(work, package->key, package->value);
    return (struct pkg_transaction){ PKG_RESTORE,      work->targets,       work->files,
                                     work->downgrades, work->file_versions, work->removals };
}

static bool has_transaction(const struct restoring *work)
{
    return work->targets->length > 0 || work->files->length > 0 || work->removals->length > 0;
}

static int find_unavailable(struct restoring *work, struct value **ret)
{
    struct packages *packages = &work->packages;
    struct value *offers;
    if (packages_offers(packages, dict_keys(packages->arena, work->targets), &offers) < 0)
        return -1;
    *ret = list_new(packages->arena);
    DICT_EACH (target, work->targets) {
        if (!list_contains(dict_get(dict_lookup(offers, target->key), "versions"), target->value))
            list_add(*ret, value_printf(packages->arena, "%s %s", target->key->text, target->value->text));
    }
    return 0;
}

static int check_available(struct restoring *work)
{
    struct packages *packages = &work->packages;
    struct value *unavailable;
    if (find_unavailable(work, &unavailable) < 0)
        return -1;
    if (unavailable->length > 0 &&
        (packages_refresh(packages, (struct optional_bool){ 0 }) < 0 || find_unavailable(work, &unavailable) < 0))
        return err_note(packages->err, "looking for %s", text_join(packages->arena, unavailable, ", "));
    if (unavailable->length > 0)
        return err_set(packages->err, "neither a repository nor the package cache has %s",
                       text_join(packages->arena, unavailable, ", "));
    return 0;
}

static int check_spares_others(struct restoring *work, const struct pkg_transaction *transaction,
                               const struct value *wanted)
{
    struct packages *packages = &work->packages;
    struct value *outcome = dict_new(packages->arena);
    if (packages->provider->foresee(packages, transaction, outcome) < 0)
        return err_note(packages->err, "the earlier versions do not fit what is installed");
    struct value *others = list_new(packages->arena);
    DICT_EACH (package, outcome) {
        const char *name = package->key->text;
        /* apt takes every chance to finish a package. */
        bool is_only_finished = value_is_text(package->value, dict_text(packages->db->unfinished, name, "")) ||
                                list_contains(dict_get(packages->db->installed, name), package->value);
        if (dict_get(wanted, name) || is_only_finished)
            continue;
        list_add(others,
                 value_printf(packages->arena, "%s %s", value_is_none(package->value) ? "remove" : "install", name));
    }
    if (others->length > 0)
        return err_set(packages->err, "taking it back would also %s, which the run did not change",
                       text_join(packages->arena, others, ", "));
    return 0;
}

static int check_transaction(struct restoring *work, const struct value *wanted)
{
    struct packages *packages = &work->packages;
    struct pkg_transaction transaction = work_out_transaction(work, wanted);
    if (!has_transaction(work))
        return 0;
    if (check_available(work) < 0 || check_spares_others(work, &transaction, wanted) < 0)
        return -1;
    /* The lists may offer a version that the server has dropped. */
    if (work->targets->length > 0 && packages->provider->download &&
        packages->provider->download(packages, &transaction) < 0)
        return err_note(packages->err, "fetching the earlier versions");
    return 0;
}

/* Those that were absent and have left their configuration, unless data would go with it. */
static int find_purges(struct restoring *work, struct value **ret, struct value *spared)
{
    struct packages *packages = &work->packages;
    *ret = dict_new(packages->arena);
    DICT_EACH (package, work->wanted) {
        const char *data;
        if (!value_is_none(package->value) || !dict_lookup(packages->db->leftover, package->key))
            continue;
        if (package_find_data(packages, package->key->text, &data) < 0)
            return -1;
        if (data)
            dict_set_string(spared, package->key->text, data);
        else
            dict_put(*ret, package->key, value_null());
    }
    return 0;
}

static int purge_leftovers(struct restoring *work, struct host *host)
{
    struct value *purges;
    struct value *spared = dict_new(host->arena);
    if (find_purges(work, &purges, spared) < 0)
        return -1;
    DICT_EACH (package, spared)
        log_warning("Package %s is removed but not purged, since that might delete %s, which the run did not write",
                    package->key->text, package->value->text);
    if (purges->length == 0)
        return 0;
    struct pkg_transaction transaction = { .action = PKG_PURGE, .targets = purges };
    return packages_transact(&work->packages, host, &transaction, dict_new(host->arena));
}

/* The installed packages whose mark must become `automatic`. */
static struct value *marks_due(const struct restoring *work, const struct value *values, bool automatic)
{
    struct value *names = list_new(work->packages.arena);
    DICT_EACH (package, work->wanted) {
        const struct value *wanted = dict_get(package->value, "automatic");
        const struct value *now = dict_lookup(values, package->key);
        if (wanted && value_truthy(wanted) == automatic && version_of(now) &&
            dict_flag(now, "automatic", !automatic) != automatic)
            list_add(names, package->key);
    }
    return names;
}

static int restore_marks(struct restoring *work, struct host *host)
{
    struct packages *packages = &work->packages;
    struct value *values;
    if (package_values(packages, &values) < 0)
        return -1;
    for (int automatic = 0; automatic <= 1; automatic++) {
        const struct value *names = marks_due(work, values, automatic);
        if (names->length > 0 && packages->provider->mark(packages, host, names, automatic) < 0)
            return -1;
    }
    return 0;
}

static int restore_step(struct host *host, struct step *step, struct err *err)
{
    struct restoring *work = step->data;
    work->packages.err = err;
    struct pkg_transaction transaction = work_out_transaction(work, work->wanted);
    if (has_transaction(work) && packages_transact(&work->packages, host, &transaction, dict_new(host->arena)) < 0)
        return -1;
    if (restore_marks(work, host) < 0)
        return -1;
    return purge_leftovers(work, host);
}

/* A package that a later step of the run installed is no obstacle, since it will be gone by then. */
static const struct value *wanted_by_then(struct restoring *work)
{
    struct job *job = work->packages.job;
    struct checked_packages *checked = JOB_CACHE(job, struct checked_packages);
    if (!undo_context(job)->is_checking) {
        checked->wanted = NULL;
        return work->wanted;
    }
    struct value *wanted = dict_new(work->packages.arena);
    dict_update(wanted, checked->wanted);
    dict_update(wanted, work->wanted);
    return wanted;
}

static bool has_other_mark(const struct restoration *restoration)
{
    return version_of(restoration->now) && version_of(restoration->earlier) &&
           dict_flag(restoration->now, "automatic", false) != dict_flag(restoration->earlier, "automatic", false);
}

int packages_restore(struct plan *plan, const struct restoration *all, size_t count, struct err *err)
{
    struct restoring *work = ARENA_NEW(plan->arena, struct restoring);
    if (packages_open(&work->packages, plan->job, plan->arena, &restoring_options, err) < 0)
        return -1;
    bool changes_marks = false;
    work->wanted = dict_new(plan->arena);
    for (size_t index = 0; index < count; index++) {
        dict_set(work->wanted, all[index].thing.name, value_copy(plan->arena, all[index].earlier));
        changes_marks |= has_other_mark(&all[index]);
    }
    const struct value *wanted = wanted_by_then(work);
    struct value *purges;
    if (check_transaction(work, wanted) < 0 || find_purges(work, &purges, dict_new(plan->arena)) < 0)
        return -1;
    if (undo_context(plan->job)->is_checking)
        JOB_CACHE(plan->job, struct checked_packages)->wanted = value_copy(plan->job->arena, wanted);
    if (!has_transaction(work) && !changes_marks && purges->length == 0)
        return 0;
    struct step *step = plan_check(plan, restore_step, work);
    DICT_EACH (package, work->wanted) {
        const char *name = package->key->text;
        if (version_of(package->value))
            step_also(step, package_install_effect(&work->packages, name, version_of(package->value)));
        else
            step_also(step, package_removal_effect(&work->packages, name, value_is_none(package->value)));
    }
    return 0;
}

int hold_resume(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    if (value_equal(restoration->now, restoration->earlier))
        return 0;
    struct packages *packages = ARENA_NEW(plan->arena, struct packages);
    if (packages_open(packages, plan->job, plan->arena, NULL, err) < 0)
        return -1;
    struct hold_request request = { packages, list_of_strings(plan->arena, restoration->thing.name, NULL),
                                    value_truthy(restoration->earlier) };
    return plan_hold_request(plan, &request, err);
}

int hold_restore(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    /* A hold is set last, when its package is back at the version to hold. */
    if (value_truthy(restoration->earlier))
        return 0;
    return hold_resume(plan, restoration, err);
}
