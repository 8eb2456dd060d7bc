/*
 * What was extracted where, for source_hash_update and skip_files_list_verify. Each source and target has a record of
 * one line, "VERSION HASH", and a list of its files: the version and then the paths, each ended by a NUL.
 */
#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "states/host/declare.h"
#include "states/job/opts.h"
#include "states/modules/archive/extracted.h"

#define RECORD_VERSION "1 "
#define RECORD_SIZE_MAX 1024
#define DISPLACED "displaced"
#define FILE_LIST_VERSION "1"

struct wanted_archives {
    struct value *records; /* a set of their names */
};

static const char *record_named(const struct job *job, struct arena *arena, const char *name)
{
    return job_own_path(job, arena, text_concat(arena, "archives/", name, NULL));
}

static const char *file_lists_folder(const struct job *job, struct arena *arena, const struct extraction *extraction)
{
    const char *target = extraction->unpacking.target;
    const char *name = digest_sha256(arena, target, strlen(target));
    return job_own_path(job, arena, text_concat(arena, "archive-files/", name, NULL));
}

const char *extraction_record_path(struct plan *plan, const struct extraction *extraction)
{
    const char *key =
        arena_printf(plan->arena, "%s\n%s", extraction->unpacking.target, extraction->unpacking.shown_source);
    const char *name = digest_sha256(plan->arena, key, strlen(key));
    struct wanted_archives *wanted = JOB_CACHE(plan->job, struct wanted_archives);
    if (!wanted->records)
        wanted->records = dict_new(plan->job->arena);
    dict_set(wanted->records, name, value_null());
    return record_named(plan->job, plan->arena, name);
}

static const char *hash_in(struct arena *arena, const char *record)
{
    struct err unusable = { .arena = arena };
    struct value *line;
    if (fs_read_file(arena, record, RECORD_SIZE_MAX, &line, &unusable) < 0)
        return NULL;
    return text_after(text_strip(arena, line->text), RECORD_VERSION);
}

const char *extraction_recorded_hash(struct arena *arena, const struct extraction *extraction)
{
    return hash_in(arena, extraction->record);
}

/* Salt names its note after the cached archive, and writes lines of "TYPE:HASH". */
const char *extraction_hash_of_salt(struct plan *plan, const struct extraction *extraction)
{
    struct arena *arena = plan->arena;
    const struct source_file *file = &extraction->unpacking.source;
    const char *cache = opts_text(plan->job->opts, "cachedir");
    const char *name = text_concat(arena, "local", file->path, NULL);
    if (file->kind == SOURCE_SALT)
        name = arena_printf(arena, "files/%s/%s.hash", file->saltenv, file->name);
    else if (text_after(file->path, cache))
        name = text_concat(arena, text_after(file->path, cache), ".hash", NULL);
    struct value *note;
    if (fs_read_file(arena, arena_printf(arena, "%s/archive_hash/%s", cache, name), RECORD_SIZE_MAX, &note,
                     &(struct err){ .arena = arena }) < 0)
        return NULL;
    return dict_text(text_fields(arena, text_lines(arena, note->text, note->length), ':'), file->hash_type, NULL);
}

static int save(struct arena *arena, const char *path, const struct buf *content, struct err *err)
{
    if (fs_make_folders(path_dirname(arena, path), 0700, err) < 0)
        return -1;
    return fs_save_private(path, content->data, content->length, 0600, true, err);
}

static int save_record(struct arena *arena, const char *path, const char *hash, struct err *err)
{
    struct buf line = { .arena = arena };
    buf_printf(&line, RECORD_VERSION "%s\n", hash);
    return save(arena, path, &line, err);
}

/* Undo takes a record back with the files, or the next run would take the archive for extracted. */
static const struct kind record_kind;

static struct effect *record_effect(struct arena *arena, const char *name, struct value *after)
{
    return effect_new(arena, &record_kind, name, NULL, after);
}

static int read_record(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                       struct err *err)
{
    const char *hash = hash_in(arena, record_named(job, arena, thing->name));
    *ret = hash ? value_string(arena, hash) : value_null();
    return 0;
}

static int restore_step(struct host *host, struct step *step, struct err *err)
{
    const struct effect *effect = step->effects.first;
    const char *path = record_named(host->job, host->arena, effect->thing.name);
    if (value_text(effect->after))
        return save_record(host->arena, path, effect->after->text, err);
    if (unlink(path) < 0 && errno != ENOENT)
        return err_sys(err, errno, "remove", path);
    return 0;
}

static int restore_record(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct value *earlier = value_copy(plan->arena, restoration->earlier);
    plan_step(plan, record_effect(plan->arena, restoration->thing.name, earlier), restore_step, NULL);
    return 0;
}

static const struct kind record_kind = {
    .name = "archive_record",
    .inverse = INVERSE_RESTORE,
    .read = read_record,
    .restore = restore_record,
};
REGISTER_KIND(record_kind);

static int change_record(struct host *host, const char *name, const char *hash, struct err *err)
{
    struct arena *arena = host->arena;
    const char *path = record_named(host->job, arena, name);
    if (text_equal(hash, hash_in(arena, path)))
        return 0;
    if (host_declare(host, record_effect(arena, name, value_string(arena, hash)), err) < 0)
        return -1;
    return save_record(arena, path, hash, err);
}

int extraction_record_hash(struct host *host, const struct extraction *extraction, bool extracted, struct err *err)
{
    struct arena *arena = host->arena;
    const char *hash = extraction->unpacking.source.hash;
    if (!hash)
        return 0;
    struct buf files = { .arena = arena };
    buf_add(&files, FILE_LIST_VERSION, sizeof FILE_LIST_VERSION);
    DICT_EACH (member, extraction->listing.types) {
        if (member->value->integer != S_IFDIR)
            buf_add(&files, member->key->text, member->key->length + 1);
    }
    const char *list =
        path_join(arena, file_lists_folder(host->job, arena, extraction), path_basename(extraction->record));
    if (save(arena, list, &files, err) < 0)
        return -1;
    if (extracted)
        return change_record(host, path_basename(extraction->record), hash, err);
    return save_record(arena, extraction->record, hash, err);
}

bool extraction_is_gone(struct plan *plan, const struct extraction *extraction)
{
    AUTO_ARENA struct arena *arena = arena_scratch(plan->arena);
    const char *folder = file_lists_folder(plan->job, arena, extraction);
    const char *list = path_join(arena, folder, path_basename(extraction->record));
    struct value *files;
    if (fs_read_file(arena, list, FS_READ_MAX, &files, &(struct err){ .arena = arena }) < 0 ||
        !text_equal(files->text, FILE_LIST_VERSION))
        return false;
    for (size_t at = sizeof FILE_LIST_VERSION; at < files->length; at += strlen(files->text + at) + 1) {
        struct stat status;
        if (fs_peek(path_join(arena, extraction->unpacking.target, files->text + at), FS_NO_FOLLOW, &status))
            return false;
    }
    return files->length > sizeof FILE_LIST_VERSION;
}

static int shares_files(struct arena *outer, const struct extraction *extraction, const char *list, struct err *err)
{
    AUTO_ARENA struct arena *arena = arena_scratch(outer);
    struct value *files;
    if (fs_read_file(arena, list, FS_READ_MAX, &files, err) < 0)
        return -1;
    if (!text_equal(files->text, FILE_LIST_VERSION))
        return 0;
    for (size_t at = sizeof FILE_LIST_VERSION; at < files->length; at += strlen(files->text + at) + 1) {
        if (dict_get(extraction->listing.types, files->text + at))
            return 1;
    }
    return 0;
}

int extraction_displace_others(struct host *host, const struct extraction *extraction, struct err *err)
{
    struct arena *arena = host->arena;
    const char *folder = file_lists_folder(host->job, arena, extraction);
    struct value *names = NULL;
    if (fs_peek_type(folder, S_IFDIR) && fs_list_folder(arena, folder, &names, err) < 0)
        return -1;
    LIST_EACH (name, names) {
        if (dict_lookup(JOB_CACHE(host->job, struct wanted_archives)->records, name))
            continue;
        int shares = shares_files(arena, extraction, path_join(arena, folder, name->text), err);
        if (shares < 0 || (shares && change_record(host, name->text, DISPLACED, err) < 0))
            return -1;
    }
    return 0;
}
