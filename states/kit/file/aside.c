/* Moving entries out of the way, and then putting them back or discarding them. */
#include "states/kit/file/aside.h"

#include "common/fs/scratch.h"
#include "common/fs/tree.h"
#include "common/fs/walk.h"
#include "states/host/write.h"
#include "states/kit/file/move.h"

int aside_add(struct host *host, struct value *asides, const char *path, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(host->arena, path, FS_NO_FOLLOW, &place, err) < 0 || fs_check_removable(host->arena, &place, err) < 0)
        return -1;
    if (!place.exists)
        return 0;
    const char *aside = fs_scratch_aside(host->arena, place.real);
    if (host_move(host, place.real, aside, true, err) == 0) {
        dict_set_string(asides, place.real, aside);
        return 0;
    }
    /* A move by copying fails late when some of the original cannot be removed. */
    struct copying back = { .from = aside, .to = place.real, .exact = true };
    struct err ignored = { .arena = host->arena };
    if (host_copy(host, &back, &ignored) == 0)
        host_remove_tree(host, aside, &ignored);
    return -1;
}

int aside_put_back(struct host *host, const struct value *asides, struct err *err)
{
    DICT_EACH (aside, asides) {
        const char *path = aside->key->text;
        struct err also = { .arena = host->arena };
        if (host_remove_tree(host, path, &also) < 0 || host_move(host, aside->value->text, path, true, &also) < 0)
            err->text =
                arena_printf(err->arena, "%s; what was at %s is now at %s", err->text, path, aside->value->text);
    }
    return -1;
}

int aside_discard(struct host *host, const struct value *asides, struct err *err)
{
    struct fs_failures failures = { 0 };
    DICT_EACH (aside, asides)
        fs_scratch_give_up(host->arena, aside->value->text);
    DICT_EACH (aside, asides) {
        if (host_remove_tree(host, aside->value->text, err) == 0)
            continue;
        err_prepend(err, "removing what was at %s", aside->key->text);
        fs_failures_add(&failures, err);
    }
    return fs_failures_report(&failures, err);
}

static int already_done(struct host *host, struct step *step, struct err *err)
{
    return 0;
}

/* Runs the later steps itself, and leaves them only their reports. */
static int make_way(struct host *host, struct step *step, struct err *err)
{
    struct value *asides = dict_new(host->arena);
    if (aside_add(host, asides, step->data, err) < 0)
        return -1;
    for (struct step *later = step->next; later; later = later->next) {
        if (later->action(host, later, err) < 0)
            return aside_put_back(host, asides, err);
        later->action = already_done;
    }
    return aside_discard(host, asides, err);
}

struct step *plan_make_way(struct plan *plan, const char *path)
{
    return plan_step(plan, effect_on_file(plan->arena, path, FS_NO_FOLLOW, GATE_TREE), make_way, path);
}
