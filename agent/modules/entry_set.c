/* Reading and changing the schedule or the beacons, in the daemon and in the saved file. */
#include "agent/modules/entry_set.h"

#include "agent/daemon/control.h"
#include "common/base/text.h"
#include "common/codec/yaml.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/host/edit.h"
#include "states/host/turn.h"
#include "states/host/write.h"
#include "states/job/opts.h"

const struct kind schedule_kind = { "schedule", .inverse = INVERSE_FILES };
REGISTER_KIND(schedule_kind);
const struct kind beacon_kind = { "beacon", .inverse = INVERSE_FILES };
REGISTER_KIND(beacon_kind);

struct change {
    struct entry_set set;
    const char *name;
    struct value *entry;
    bool save;
};

const char *entry_set_path(const struct entry_set *set)
{
    struct arena *arena = set->arena;
    const struct value *opts = set->job->opts;
    const char *folder = path_join(arena, path_dirname(arena, dict_text(opts, "conf_file", "/etc/salt/minion")),
                                   path_dirname(arena, opts_text(opts, "default_include")));
    return path_join(arena, folder, text_equal(set->key, "schedule") ? "_schedule.conf" : "beacons.conf");
}

int entry_set_read_saved(const struct entry_set *set, struct value **ret, struct err *err)
{
    const char *path = entry_set_path(set);
    struct value *text;
    struct value *saved = NULL;
    if (fs_read_file(set->arena, path, FS_READ_MAX, &text, err) < 0) {
        if (err->kind != ERR_MISSING)
            return -1;
        err_clear(err);
    } else if (yaml_decode(set->arena, text->text, text->length, path, &saved, err) < 0) {
        return -1;
    }
    *ret = dict_new(set->arena);
    dict_update(*ret, dict_get(saved, set->key));
    return 0;
}

/* Has the daemon change the entry of this name, if there is a name, and takes its entries from the answer. */
static int ask_daemon(struct entry_set *set, const char *name, struct value *entry, struct err *err)
{
    struct value *question = control_question(set->arena, "duties");
    struct value *answer;
    dict_set_string(question, "kind", set->key);
    dict_set_string(question, "name", name);
    dict_set(question, "entry", entry ? entry : value_null());
    if (control_ask(set->arena, set->job->opts, question, CONTROL_PATIENCE_SECONDS, &answer, err) < 0)
        return -1;
    if (!value_is(answer, V_DICT))
        return err_set(err, "the daemon does not know this request: restart it");
    set->own = dict_child(answer, "own");
    set->from_pillar = dict_child(answer, "pillar");
    return 0;
}

int entry_set_open(struct job *job, struct arena *arena, const char *key, bool offline, struct entry_set *ret,
                   struct err *err)
{
    *ret = (struct entry_set){ .job = job, .arena = arena, .key = key, .from_pillar = dict_new(arena) };
    if (!offline && ask_daemon(ret, NULL, NULL, err) == 0)
        return 0;
    if (!offline && err->kind != ERR_MISSING)
        return -1;
    err_clear(err);
    ret->offline = true;
    if (offline || access(entry_set_path(ret), F_OK) == 0)
        return entry_set_read_saved(ret, &ret->own, err);
    /* Once the file exists it replaces this setting, so it must start out with the same entries. */
    ret->own = dict_new(arena);
    dict_update(ret->own, value_copy(arena, dict_get(job->opts, key)));
    return 0;
}

struct value *entry_set_get(const struct entry_set *set, const char *name)
{
    struct value *own = dict_get(set->own, name);
    return own ? own : dict_get(set->from_pillar, name);
}

bool entry_set_is_from_pillar(const struct entry_set *set, const char *name)
{
    return dict_get(set->from_pillar, name) && !dict_get(set->own, name);
}

int entry_set_as_yaml(const struct entry_set *set, struct value *entries, struct value **ret, struct err *err)
{
    struct value *document = dict_new(set->arena);
    struct buf text = { .arena = set->arena };
    dict_set(document, set->key, entries);
    if (yaml_encode(&text, document, &(struct yaml_format){ .sort_keys = true, .ascii_only = true }, err) < 0)
        return -1;
    *ret = buf_value(&text);
    return 0;
}

/* Private, since a job's arguments may be secrets. */
static int write_entries(struct host *host, const struct entry_set *set, const struct value *old, struct err *err)
{
    const char *path = entry_set_path(set);
    struct fs_attributes folder = { .has_mode = true, .mode = 0700, .optional = FS_MODE };
    struct fs_attributes file = { .has_mode = true, .mode = 0600, .optional = FS_MODE };
    struct value *text;
    if (entry_set_as_yaml(set, set->own, &text, err) < 0 ||
        host_make_folders_as(host, path_dirname(set->arena, path), &folder, err) < 0)
        return -1;
    return host_edit_file(host, &(struct host_edit){ path, FS_FOLLOW, old, text, &file }, err);
}

/* Takes the turn on the saved file, and learns what other jobs have changed. `*old` is the file's content, or NULL. */
static int catch_up(struct host *host, struct entry_set *set, struct value **old, struct err *err)
{
    const char *path = entry_set_path(set);
    *old = NULL;
    if (host_edit_take_turn(host, path, err) < 0 ||
        (fs_read_file(set->arena, path, FS_READ_MAX, old, err) < 0 && err->kind != ERR_MISSING))
        return -1;
    err_clear(err);
    if (!set->offline)
        return ask_daemon(set, NULL, NULL, err);
    return *old ? entry_set_read_saved(set, &set->own, err) : 0;
}

static int save_entries(struct host *host, struct entry_set *set, struct err *err)
{
    struct value *old;
    if (catch_up(host, set, &old, err) < 0)
        return -1;
    return write_entries(host, set, old, err);
}

static int save_step(struct host *host, struct step *step, struct err *err)
{
    return save_entries(host, step->data, err);
}

static struct effect *saved_file_effect(struct plan *plan, const struct entry_set *set)
{
    return effect_on_file(plan->arena, entry_set_path(set), FS_FOLLOW, GATE_ENTRY);
}

struct step *entry_set_plan_save(struct plan *plan, const struct entry_set *set)
{
    struct entry_set *copy = ARENA_NEW(plan->arena, struct entry_set);
    *copy = *set;
    return plan_step(plan, saved_file_effect(plan, set), save_step, copy);
}

static int change_step(struct host *host, struct step *step, struct err *err)
{
    struct change *change = step->data;
    struct entry_set *set = &change->set;
    if (!set->offline) {
        if (ask_daemon(set, change->name, change->entry, err) < 0)
            return -1;
        return change->save ? save_entries(host, set, err) : 0;
    }
    struct value *old;
    if (catch_up(host, set, &old, err) < 0)
        return -1;
    if (change->entry)
        dict_set(set->own, change->name, change->entry);
    else
        dict_remove(set->own, change->name);
    return write_entries(host, set, old, err);
}

struct step *entry_set_plan_change(struct plan *plan, const struct entry_set *set, const char *name,
                                   struct value *entry, bool save)
{
    struct change *change = ARENA_NEW(plan->arena, struct change);
    *change = (struct change){ *set, name, entry, save };
    const struct kind *kind = text_equal(set->key, "schedule") ? &schedule_kind : &beacon_kind;
    struct value *old = entry_set_get(set, name);
    struct effect *effect = effect_new(plan->arena, kind, name, old ? old : value_null(), entry ? entry : value_null());
    struct step *step = plan_step(plan, effect, change_step, change);
    if (save || set->offline)
        return step_also(step, saved_file_effect(plan, set));
    /* Only the daemon's memory changes, and no file brings that back. */
    effect->is_irreversible = true;
    return step;
}
