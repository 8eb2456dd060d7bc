#include "agent/modules/roster.h"

#include "agent/daemon/control.h"
#include "common/base/text.h"
#include "common/codec/yaml.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/host/edit.h"
#include "states/host/turn.h"
#include "states/host/write.h"
#include "states/job/opts.h"

struct change {
    struct roster roster;
    const char *name;
    struct value *entry;
    bool save;
};

const char *roster_path(const struct roster *roster)
{
    struct arena *arena = roster->arena;
    const struct value *opts = roster->job->opts;
    const char *folder = path_join(arena, path_dirname(arena, dict_text(opts, "conf_file", "/etc/salt/minion")),
                                   path_dirname(arena, opts_text(opts, "default_include")));
    return path_join(arena, folder, text_equal(roster->kind, "schedule") ? "_schedule.conf" : "beacons.conf");
}

int roster_read_saved(const struct roster *roster, struct value **ret, struct err *err)
{
    const char *path = roster_path(roster);
    struct value *text;
    struct value *saved = NULL;
    if (fs_read_file(roster->arena, path, FS_READ_MAX, &text, err) < 0) {
        if (err->kind != ERR_MISSING)
            return -1;
        err_clear(err);
    } else if (yaml_decode(roster->arena, text->text, text->length, path, &saved, err) < 0) {
        return -1;
    }
    *ret = dict_new(roster->arena);
    dict_update(*ret, dict_get(saved, roster->kind));
    return 0;
}

static int ask(struct roster *roster, const char *name, struct value *entry, struct err *err)
{
    struct value *question = control_question(roster->arena, "duties");
    struct value *answer;
    dict_set_string(question, "kind", roster->kind);
    dict_set_string(question, "name", name);
    dict_set(question, "entry", entry ? entry : value_null());
    if (control_ask(roster->arena, roster->job->opts, question, CONTROL_PATIENCE_SECONDS, &answer, err) < 0)
        return -1;
    if (!value_is(answer, V_DICT))
        return err_set(err, "the daemon does not know this request: restart it");
    roster->own = dict_child(answer, "own");
    roster->from_pillar = dict_child(answer, "pillar");
    return 0;
}

int roster_open(struct job *job, struct arena *arena, const char *kind, bool offline, struct roster *ret,
                struct err *err)
{
    *ret = (struct roster){ .job = job, .arena = arena, .kind = kind, .from_pillar = dict_new(arena) };
    if (!offline && ask(ret, NULL, NULL, err) == 0)
        return 0;
    if (!offline && err->kind != ERR_MISSING)
        return -1;
    err_clear(err);
    ret->offline = true;
    if (offline || access(roster_path(ret), F_OK) == 0)
        return roster_read_saved(ret, &ret->own, err);
    /* Once the file exists it replaces this setting, so it must start out with the same entries. */
    ret->own = dict_new(arena);
    dict_update(ret->own, value_copy(arena, dict_get(job->opts, kind)));
    return 0;
}

struct value *roster_entry(const struct roster *roster, const char *name)
{
    struct value *own = dict_get(roster->own, name);
    return own ? own : dict_get(roster->from_pillar, name);
}

bool roster_is_pillars(const struct roster *roster, const char *name)
{
    return dict_get(roster->from_pillar, name) && !dict_get(roster->own, name);
}

int roster_as_yaml(const struct roster *roster, struct value *entries, struct value **ret, struct err *err)
{
    struct value *document = dict_new(roster->arena);
    struct buf text = { .arena = roster->arena };
    dict_set(document, roster->kind, entries);
    if (yaml_encode(&text, document, &(struct yaml_format){ .sort_keys = true, .ascii_only = true }, err) < 0)
        return -1;
    *ret = buf_value(&text);
    return 0;
}

/* Private, since a job's arguments may be secrets. */
static int write_entries(struct host *host, const struct roster *roster, const struct value *old, struct err *err)
{
    const char *path = roster_path(roster);
    struct fs_attributes folder = { .has_mode = true, .mode = 0700, .optional = FS_MODE };
    struct fs_attributes file = { .has_mode = true, .mode = 0600, .optional = FS_MODE };
    struct value *text;
    if (roster_as_yaml(roster, roster->own, &text, err) < 0 ||
        host_make_folders_as(host, path_dirname(roster->arena, path), &folder, err) < 0)
        return -1;
    return host_edit_file(host, &(struct host_edit){ path, FS_FOLLOW, old, text, &file }, err);
}

/* Takes the turn on the saved file, and learns what other jobs have changed. `*old` is the file's content, or NULL. */
static int catch_up(struct host *host, struct roster *roster, struct value **old, struct err *err)
{
    const char *path = roster_path(roster);
    *old = NULL;
    if (host_edit_take_turn(host, path, err) < 0 ||
        (fs_read_file(roster->arena, path, FS_READ_MAX, old, err) < 0 && err->kind != ERR_MISSING))
        return -1;
    err_clear(err);
    if (!roster->offline)
        return ask(roster, NULL, NULL, err);
    return *old ? roster_read_saved(roster, &roster->own, err) : 0;
}

int roster_save(struct host *host, const struct roster *roster, struct err *err)
{
    struct roster latest = *roster;
    struct value *old;
    return catch_up(host, &latest, &old, err) < 0 ? -1 : write_entries(host, &latest, old, err);
}

int roster_change(struct host *host, struct roster *roster, const char *name, struct value *entry, bool save,
                  struct err *err)
{
    if (!roster->offline) {
        if (ask(roster, name, entry, err) < 0)
            return -1;
        return save ? roster_save(host, roster, err) : 0;
    }
    struct value *old;
    if (catch_up(host, roster, &old, err) < 0)
        return -1;
    if (entry)
        dict_set(roster->own, name, entry);
    else
        dict_remove(roster->own, name);
    return write_entries(host, roster, old, err);
}

static int change_step(struct host *host, struct step *step, struct err *err)
{
    struct change *change = step->data;
    return roster_change(host, &change->roster, change->name, change->entry, change->save, err);
}

struct step *roster_plan_change(struct plan *plan, const struct roster *roster, const char *name, struct value *entry,
                                bool save)
{
    struct change *change = ARENA_NEW(plan->arena, struct change);
    *change = (struct change){ *roster, name, entry, save };
    struct step *step = plan_step(plan, EFFECT_TODO, change_step, change);
    step->changes = dict_new(plan->arena);
    return step;
}

int roster_reply(struct arena *arena, struct value **ret, bool result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *ret = dict_new(arena);
    dict_set_string(*ret, "comment", arena_vprintf(arena, format, arguments));
    dict_set_bool(*ret, "result", result);
    va_end(arguments);
    return 0;
}
