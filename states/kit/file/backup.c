/* Making and listing the backups of replaced files. */
#include "states/kit/file/backup.h"

#include <fcntl.h>
#include <time.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "common/fs/walk.h"
#include "states/host/declare.h"
#include "states/host/write.h"
#include "states/job/opts.h"
#include "states/kit/file/effects.h"

/* Microseconds and the year follow. */
#define STAMP_FORMAT "%a_%b_%d_%H:%M:%S_"

/* The private folders that backups lie in. Undo leaves them, as it does the rest of the cache. */
static const struct kind backup_folder_kind = { .name = "backup_folder", .inverse = INVERSE_NOT_NEEDED };
REGISTER_KIND(backup_folder_kind);

static const char *backup_folder(const struct job *job, struct arena *arena, const char *path)
{
    return arena_printf(arena, "%s/file_backup%s", opts_text(job->opts, "cachedir"),
                        path_dirname(arena, path_normal(arena, path)));
}

bool backup_is_wanted(const struct job *job, const char *mode)
{
    if (text_is_empty(mode))
        mode = opts_text(job->opts, "backup_mode");
    return text_equal(mode, "minion") || text_equal(mode, "both");
}

void step_makes_backup(struct step *step, const struct fs_place *place)
{
    /* The copy's name will end in the time, which is not known yet. */
    struct arena *arena = step->plan->arena;
    const char *copy = arena_printf(arena, "%s/%s_", backup_folder(step->plan->job, arena, place->real), place->name);
    step_changes_file(step, copy, FS_NO_FOLLOW, GATE_ENTRY)->before = value_null();
}

static int make_backup_folder(struct host *host, const char *folder, struct err *err)
{
    struct effect *effect = effect_new(host->arena, &backup_folder_kind, folder, NULL, NULL);
    if (host_declare(host, effect_writes_attributes(effect, folder), err) < 0)
        return -1;
    return fs_make_folders(folder, 0700, err);
}

int backup_make(struct host *host, const char *path, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(host->arena, path, FS_FOLLOW, &place, err) < 0)
        return err_note(err, "making a backup");
    AUTO_CLOSE int fd = fs_open(&place, O_RDONLY, err);
    if (fd < 0)
        return err_note(err, "making a backup");
    const char *folder = backup_folder(host->job, host->arena, place.real);
    if (make_backup_folder(host, folder, err) < 0)
        return err_note(err, "making a backup");

    struct timespec now;
    struct tm local;
    char stamp[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(stamp, sizeof stamp, STAMP_FORMAT, localtime_r(&now.tv_sec, &local));
    const char *copy = arena_printf(host->arena, "%s/%s_%s%06ld_%d", folder, place.name, stamp, now.tv_nsec / 1000,
                                    local.tm_year + 1900);
    struct fs_content content = fs_content_file(fd, path);
    struct fs_attributes wanted = fs_attributes_of(&place.status);
    wanted.optional = FS_ALL_ATTRIBUTES;
    if (host_write_content(host, copy, FS_NO_FOLLOW, &content, &wanted, err) < 0)
        return err_note(err, "making a backup");
    return 0;
}

static int backup_step(struct host *host, struct step *step, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(host->arena);
    struct stat status;
    if (!fs_peek(step->data, FS_NO_FOLLOW, &status) && fs_is_gone(errno))
        return 0;
    return backup_make(&(struct host){ .job = host->job, .arena = scratch }, step->data, err);
}

static int plan_backup(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    struct plan *plan = context;
    if (fs_is_file(place))
        step_makes_backup(plan_file_step(plan, backup_step, arena_strdup(plan->arena, place->real)), place);
    return 0;
}

int plan_backups(struct plan *plan, const char *path, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(plan->arena, path, FS_NO_FOLLOW, &place, err) < 0)
        return -1;
    if (fs_is_folder(&place))
        return fs_walk(plan->arena, &place, &(struct fs_visitor){ plan_backup, NULL, plan }, err);
    return plan_backup(plan, &place, "", err);
}

/* Gives [a key that sorts by time, the description], or NULL for a file that is no backup of `name`. */
static struct value *describe(struct arena *arena, const char *folder, const char *entry, const char *name)
{
    const char *stamp = text_after(entry, arena_printf(arena, "%s_", name));
    struct tm local = { 0 };
    const char *micros = stamp ? strptime(stamp, STAMP_FORMAT, &local) : NULL;
    const char *end = NULL;
    if (micros && strspn(micros, "0123456789") == 6)
        end = strptime(micros + 6, "_%Y", &local);
    const char *location = path_join(arena, folder, entry);
    struct stat status;
    if (!end || *end || !fs_peek(location, FS_FOLLOW, &status))
        return NULL;
    char shown[64];
    char key[32];
    strftime(shown, sizeof shown, "%a %b %d %Y %H:%M:%S", &local);
    strftime(key, sizeof key, "%Y%m%d%H%M%S", &local);
    struct value *description = dict_new(arena);
    dict_set(description, "Backup Time", value_printf(arena, "%s.%.6s", shown, micros));
    dict_set_int(description, "Size", status.st_size);
    dict_set_string(description, "Location", location);
    struct value *pair = list_of_strings(arena, arena_printf(arena, "%s%s", key, micros), NULL);
    list_add(pair, description);
    return pair;
}

int backup_list(const struct job *job, struct arena *arena, const char *path, struct value **ret, struct err *err)
{
    const char *folder = backup_folder(job, arena, path);
    struct value *entries = NULL;
    if (fs_peek_type(folder, S_IFDIR) && fs_list_folder(arena, folder, &entries, err) < 0)
        return -1;
    struct value *pairs = list_new(arena);
    LIST_EACH (entry, entries) {
        struct value *pair = describe(arena, folder, entry->text, path_basename(path));
        if (pair)
            list_add(pairs, pair);
    }
    list_sort(pairs);
    *ret = list_new(arena);
    for (size_t index = pairs->length; index > 0; index--)
        list_add(*ret, list_at(pairs->items[index - 1], 1));
    return 0;
}
