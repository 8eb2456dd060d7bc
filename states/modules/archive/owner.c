/* The `user` and `group` of archive.extracted, which hold for all below the archive's top-level paths. */
#include "common/fs/path.h"
#include "common/fs/walk.h"
#include "states/host/write.h"
#include "states/kit/file/effects.h"
#include "states/modules/archive/extracted.h"

struct owning {
    const struct fs_attributes *wanted;
    struct host *host; /* NULL only to look */
    bool differs;
    struct arena *arena;        /* for the effects */
    struct effect_list effects; /* that a look finds due */
    struct fs_failures failures;
};

static int own_entry(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    struct owning *owning = context;
    struct fs_attributes unmet = fs_attributes_unmet(owning->wanted, &place->status);
    if (!fs_attributes_any(&unmet))
        return 0;
    owning->differs = true;
    if (!owning->host) {
        const char *path = arena_strdup(owning->arena, place->real);
        effect_list_add(&owning->effects, effect_on_file(owning->arena, path, FS_NO_FOLLOW, GATE_ATTRIBUTES));
        return 0;
    }
    if (host_set_attributes(owning->host, place->real, FS_NO_FOLLOW, &unmet, err) == 0)
        return 0;
    if (fs_is_gone(err->errnum))
        err_clear(err);
    else
        fs_failures_add(&owning->failures, err);
    return 0;
}

static void own_tree(struct arena *arena, const char *path, struct owning *owning, struct err *err)
{
    FS_PLACE(place);
    struct fs_visitor visitor = { .enter = own_entry, .context = owning };
    if (fs_locate(arena, path, FS_NO_FOLLOW, &place, err) < 0 || fs_need_existing(&place, "chown", err) < 0) {
        fs_failures_add(&owning->failures, err);
        return;
    }
    own_entry(owning, &place, "", err);
    if (fs_is_folder(&place))
        fs_walk_all(arena, &place, &visitor, &owning->failures, err);
}

static int own_all(struct arena *arena, const struct extraction *extraction, struct owning *owning, struct err *err)
{
    if (extraction->args->enforce_ownership_on) {
        own_tree(arena, extraction->args->enforce_ownership_on, owning, err);
        return fs_failures_report(&owning->failures, err);
    }
    FS_PLACE(target);
    if (extraction->holds_target && (fs_locate(arena, extraction->unpacking.target, FS_FOLLOW, &target, err) < 0 ||
                                     own_entry(owning, &target, "", err) < 0))
        return -1;
    LIST_EACH (top, extraction->tops)
        own_tree(arena, path_join(arena, extraction->unpacking.target, top->text), owning, err);
    return fs_failures_report(&owning->failures, err);
}

static int own_step(struct host *host, struct step *step, struct err *err)
{
    const struct extraction *extraction = step->data;
    struct owning owning = { .wanted = &extraction->ownership.wanted, .host = host };
    if (own_all(host->arena, extraction, &owning, err) < 0)
        return err_note(err, "enforcing the ownership");
    if (owning.differs)
        dict_set_bool(step->changes, "updated ownership", true);
    return 0;
}

int extraction_plan_ownership(struct plan *plan, const struct extraction *extraction, bool extracting, struct err *err)
{
    struct owning owning = { .wanted = &extraction->ownership.wanted, .arena = plan->arena };
    if (!fs_attributes_any(owning.wanted))
        return 0;
    /* Before an extraction, this finds the files that lie among the members and get the owner with them. */
    if (own_all(plan->arena, extraction, &owning, err) < 0 && !extracting && !owning.differs)
        return err_note(err, "checking the ownership");
    /* The step meets the same failure, after it has mended the rest. */
    err_clear(err);
    if (!extracting && !owning.differs)
        return 0;
    struct step *step = plan_file_step(plan, own_step, extraction);
    step->effects = owning.effects;
    step->dry_changes = step->changes;
    if (!extracting)
        dict_set_bool(step->changes, "updated ownership", true);
    return 0;
}
