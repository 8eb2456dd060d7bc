/* The kinds of things that a service is made of, and how undo takes each back. */
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/host/write.h"
#include "states/kit/tool.h"
#include "states/modules/service/providers/systemd.h"

struct service_work {
    struct service service;
    const struct value *earlier;
    const char *reaction;
    bool runtime;
};

static int open_thing(struct service *service, struct job *job, struct arena *arena, const struct thing *thing,
                      struct err *err)
{
    if (service_open(service, job, arena, thing->name, err) < 0)
        return -1;
    service->sig = dict_text(thing->where, "sig", NULL);
    return 0;
}

static int begin(struct plan *plan, const struct restoration *restoration, struct service_work **ret, struct err *err)
{
    struct service_work *work = ARENA_NEW(plan->arena, struct service_work);
    *ret = work;
    work->earlier = restoration->earlier;
    work->reaction = restoration->reaction;
    work->runtime = dict_flag(restoration->thing.where, "runtime", false);
    return open_thing(&work->service, plan->job, plan->arena, &restoration->thing, err);
}

static struct service_work *work_of_step(const struct step *step, struct err *err)
{
    struct service_work *work = step->data;
    work->service.err = err;
    return work;
}

static int read_activity(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                         struct err *err)
{
    struct service service;
    if (open_thing(&service, job, arena, thing, err) < 0 || service.provider->inspect(&service) < 0)
        return -1;
    *ret = value_bool(service_is_up(&service));
    return 0;
}

static bool was_stopped(struct job *job, struct arena *arena, const struct thing *thing)
{
    struct service service;
    struct err unreadable = { .arena = arena };
    return open_thing(&service, job, arena, thing, &unreadable) == 0 && unit_was_stopped(&service);
}

static int stop_step(struct host *host, struct step *step, struct err *err)
{
    const struct service *service = &work_of_step(step, err)->service;
    return service->provider->act(service, host, "stop");
}

/* Stopping cannot wait, because it needs the unit, the program and the user that undo may remove next. */
static int restore_activity(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    if (value_truthy(restoration->earlier))
        return 0;
    struct service_work *work;
    if (begin(plan, restoration, &work, err) < 0 || work->service.provider->inspect(&work->service) < 0)
        return -1;
    if (service_is_up(&work->service))
        plan_step(plan, service_run_effect(&work->service, "stop"), stop_step, work);
    return 0;
}

static const char *resuming_verb(const struct service_work *work)
{
    if (work->service.running && work->reaction)
        return work->reaction;
    return service_is_up(&work->service) ? "restart" : "start";
}

static int start_step(struct host *host, struct step *step, struct err *err)
{
    struct service_work *work = work_of_step(step, err);
    struct service *service = &work->service;
    /* The run's own failed starts may have used up the unit's start limit. */
    if (unit_forget_failures(service, host) < 0 || service->provider->act(service, host, resuming_verb(work)) < 0 ||
        service->provider->inspect(service) < 0)
        return -1;
    if (!service_is_up(service) && !service->is_oneshot)
        return err_set(err, "Service %s did not stay running", service->name);
    return 0;
}

static int forget_failures_step(struct host *host, struct step *step, struct err *err)
{
    return unit_forget_failures(&work_of_step(step, err)->service, host);
}

static int resume_activity(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct service_work *work;
    if (begin(plan, restoration, &work, err) < 0 || work->service.provider->inspect(&work->service) < 0)
        return -1;
    const struct service *service = &work->service;
    if (service->provider->is_offline)
        return 0;
    if (unit_is_outdated(service))
        plan_systemd_reload(plan);
    if (value_truthy(work->earlier)) {
        if (!service->running || work->reaction)
            plan_step(plan, service_run_effect(service, resuming_verb(work)), start_step, work);
    } else if (service_is_up(service)) {
        /* A package that came back has started it. */
        plan_step(plan, service_run_effect(service, "stop"), stop_step, work);
    } else if (service->has_failed) {
        plan_step(plan, service_run_effect(service, "stop"), forget_failures_step, work);
    }
    return 0;
}

static int read_boot(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                     struct err *err)
{
    struct service service;
    if (open_thing(&service, job, arena, thing, err) < 0)
        return -1;
    struct value *links = service_boot_links(&service);
    bool enabled = false;
    DICT_EACH (link, links) {
        const char *path = link->key->text;
        bool is_stop_link = text_starts_with(path, "/etc/rc") && *path_basename(path) == 'K';
        enabled |= text_starts_with(path, "/etc/") && !is_stop_link;
    }
    *ret = service_boot_value(arena, enabled);
    dict_set(*ret, "links", links);
    return 0;
}

/* As systemctl does, it takes a folder such as a.target.wants away with its last link. */
static int remove_link(struct host *host, const char *path, struct err *err)
{
    if (host_remove(host, path, err) < 0)
        return -1;
    const char *folder = path_dirname(host->arena, path);
    if (!text_ends_with(path_dirname(host->arena, folder), "/systemd/system"))
        return 0;
    struct value *left;
    if (fs_list_folder(host->arena, folder, &left, err) < 0)
        return -1;
    return left->length == 0 ? host_remove(host, folder, err) : 0;
}

static int links_step(struct host *host, struct step *step, struct err *err)
{
    const struct service_work *work = work_of_step(step, err);
    const struct value *earlier = dict_get(work->earlier, "links");
    const struct value *present = service_boot_links(&work->service);
    DICT_EACH (link, earlier) {
        const char *path = link->key->text;
        if (dict_lookup(present, link->key) && value_equal(link->value, dict_lookup(present, link->key)))
            continue;
        if (!dict_lookup(present, link->key) && access(path, F_OK) == 0)
            return err_set(err, "Cannot restore the link %s: something else has taken its place", path);
        if (host_make_folders(host, path_dirname(host->arena, path), err) < 0 ||
            host_make_symlink(host, path, link->value->text, NULL, err) < 0)
            return -1;
    }
    DICT_EACH (link, present) {
        if (!dict_lookup(earlier, link->key) && remove_link(host, link->key->text, err) < 0)
            return -1;
    }
    return 0;
}

/* The links themselves come back, because `systemctl enable` would not remake one that was made by hand. */
static int restore_boot(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct service_work *work;
    if (begin(plan, restoration, &work, err) < 0)
        return -1;
    const struct value *earlier = dict_get(work->earlier, "links");
    const struct value *present = service_boot_links(&work->service);
    if (value_equal(present, earlier ? earlier : dict_new(plan->arena)))
        return 0;
    struct effect *effect = effect_new(plan->arena, &service_boot_kind, restoration->thing.name, NULL,
                                       value_copy(plan->arena, work->earlier));
    DICT_EACH (link, present)
        effect_writes_link(effect, link->key->text);
    DICT_EACH (link, earlier)
        effect_writes_link(effect, link->key->text);
    plan_step(plan, effect, links_step, work);
    if (systemd_is_running())
        plan_systemd_reload(plan);
    return 0;
}

/* The links that a new package made have gone with it. */
static int resume_boot(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct service_work *work;
    if (begin(plan, restoration, &work, err) < 0 || work->service.provider->inspect(&work->service) < 0)
        return -1;
    return work->service.available ? restore_boot(plan, restoration, err) : 0;
}

static int read_mask(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                     struct err *err)
{
    struct service service;
    if (open_thing(&service, job, arena, thing, err) < 0)
        return -1;
    *ret = value_bool(unit_is_masked(&service, dict_flag(thing->where, "runtime", false)));
    return 0;
}

static int mask_step(struct host *host, struct step *step, struct err *err)
{
    const struct service_work *work = work_of_step(step, err);
    return unit_set_masked(&work->service, host, value_truthy(work->earlier), work->runtime);
}

static int restore_mask(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct service_work *work;
    if (begin(plan, restoration, &work, err) < 0)
        return -1;
    plan_step(plan, unit_mask_effect(&work->service, value_truthy(work->earlier), work->runtime), mask_step, work);
    return 0;
}

const struct kind service_kind = {
    .name = "service",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .runs_scripts = true,
    .read = read_activity,
    .restore = restore_activity,
    .resume = resume_activity,
    .was_stopped = was_stopped,
};
REGISTER_KIND(service_kind);

/* It is restored once more at the end, because a package that comes back may enable its units. */
const struct kind service_boot_kind = {
    .name = "service_boot",
    .inverse = INVERSE_RESTORE,
    .read = read_boot,
    .restore = restore_boot,
    .resume = resume_boot,
};
REGISTER_KIND(service_boot_kind);

const struct kind service_mask_kind = {
    .name = "service_mask",
    .inverse = INVERSE_RESTORE,
    .read = read_mask,
    .restore = restore_mask,
};
REGISTER_KIND(service_mask_kind);
