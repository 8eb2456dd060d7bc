/* Writing a job's journal: a record before each change, and one after it. */
#include "states/host/journal/journal.h"

#include <fcntl.h>
#include <sys/statvfs.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/codec/msgpack.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "common/fs/replace.h"
#include "common/fs/stall.h"
#include "states/host/journal/snapshot.h"
#include "states/host/journal/store.h"
#include "states/job/opts.h"

#define FLUSH_SIZE ((size_t)256 << 10)

struct journal {
    const char *undoes;
    bool insists;
    bool broken;
    uint64_t gate_passes;
    unsigned open_changes;
    const char *state;

    /* The rest is set while the journal is open. */
    const char *folder;
    int log;
    bool is_new;
    bool has_changes;
    bool overflowed;
    bool has_hard_links;
    uint64_t others_at_opening;
    struct store_limits room;
    struct value *known;   /* paths, to whether their content was recorded too */
    struct value *pending; /* until something has changed: paths, to what was there */
    struct value *touched; /* the paths of the tree that is being changed */
    struct value *digests; /* paths, to the SHA-256 that was last recorded, while no command has run since */
    uint64_t others_at_digests;
    struct arena *arena;
    struct buf unwritten;
};

struct recording {
    struct journal *journal;
    struct arena *arena;
};

static struct journal *journal_of(struct job *job)
{
    return JOB_CACHE(job, struct journal);
}

static int flush(struct journal *journal, struct err *err)
{
    FS_WORKING_ON(journal->folder);
    struct buf *unwritten = &journal->unwritten;
    int status = fs_write_all(journal->log, buf_text(unwritten), unwritten->length, journal->folder, err);
    buf_set_length(unwritten, 0);
    return status;
}

static int add_record(struct journal *journal, const struct value *record, struct err *err)
{
    size_t start = journal->unwritten.length;
    msgpack_encode_prefixed(&journal->unwritten, record);
    const struct value *content = dict_get(record, "content");
    journal->room.records -= (int64_t)(journal->unwritten.length - start - (content ? content->length : 0));
    if (journal->unwritten.length >= FLUSH_SIZE)
        return flush(journal, err);
    return 0;
}

static struct value *record_of(struct arena *arena, const char *key, struct value *value)
{
    struct value *record = dict_new(arena);
    dict_set(record, key, value);
    return record;
}

static int open_journal(struct job *job, struct journal *journal, struct arena *scratch, struct err *err)
{
    bool shares_id = text_equal(journal->undoes, job->jid);
    const char *jid = shares_id ? arena_printf(scratch, "%s-undo", job->jid) : job->jid;
    const char *folder = store_folder(job, scratch, jid);
    bool is_new = !fs_peek_type(folder, S_IFDIR);
    if (fs_make_folders(folder, 0700, err) < 0 || (journal->log = store_open_log(scratch, folder, err)) < 0)
        return -1;
    journal->arena = arena_scratch(job->arena);
    journal->folder = arena_strdup(journal->arena, folder);
    journal->is_new = is_new;
    journal->has_changes = journal->overflowed = journal->has_hard_links = false;
    journal->others_at_opening = journal_other_changes(job);
    journal->room = store_limits(job);
    journal->known = dict_new(journal->arena);
    journal->pending = dict_new(journal->arena);
    journal->touched = dict_new(journal->arena);
    journal->digests = dict_new(journal->arena);
    journal->unwritten = (struct buf){ .arena = journal->arena };

    struct value *header = record_of(scratch, "version", value_int(scratch, STORE_VERSION));
    dict_set_string(header, "jid", jid);
    dict_set(header, "time", value_float(scratch, clock_wall_seconds()));
    dict_set_bool(header, "run", job->run);
    dict_set_string(header, "undoes", journal->undoes);
    return add_record(journal, header, err);
}

void journal_close(struct job *job)
{
    struct journal *journal = journal_of(job);
    if (!journal->folder)
        return;
    if (journal->has_changes)
        (void)fs_sync_change(journal->log, journal->folder, &(struct err){ .arena = journal->arena });
    else if (journal->is_new)
        store_remove(journal->arena, journal->folder);
    fd_close(&journal->log);
    arena_free(journal->arena);
    journal->folder = NULL;
}

static void give_up(struct job *job, const struct err *err)
{
    log_warning("The changes of job %s from here on cannot be undone: %s", job->jid, err->text);
    journal_close(job);
    journal_of(job)->broken = true;
}

static void note_changes(struct job *job, struct journal *journal)
{
    if (!journal->has_changes)
        store_prune(job, journal->arena, journal->folder);
    journal->has_changes = true;
}

static int keep_in_file(const struct recording *recording, const struct fs_content *content, struct value *record,
                        struct err *err)
{
    const char *name = fs_temporary_name(recording->arena) + 1;
    const char *path = path_join(recording->arena, recording->journal->folder, name);
    AUTO_CLOSE int fd = TEMP_FAILURE_RETRY(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    uint64_t length;
    if (fd < 0)
        return err_sys(err, errno, "create", path);
    if (fs_content_write(content, fd, path, &length, err) < 0 || fs_close_written(&fd, path, err) < 0) {
        unlink(path);
        return -1;
    }
    recording->journal->room.content -= (int64_t)length;
    dict_set_string(record, "stored", name);
    return 0;
}

static int keep_content(const struct recording *recording, const struct fs_place *place, struct value *record,
                        struct err *err)
{
    FS_WORKING_ON(place->real);
    struct journal *journal = recording->journal;
    if (place->status.st_size > journal->room.content)
        return err_set(err, "it was too large for the journal");
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    struct value *bytes;
    if (fd >= 0 && fs_read_fd(recording->arena, fd, place->path, JOURNAL_INLINE_MAX, &bytes, err) == 0) {
        journal->room.content -= (int64_t)bytes->length;
        dict_set(record, "content", bytes);
        return 0;
    }
    if (err->errnum != EFBIG)
        return -1;
    struct statvfs disk;
    if (fstatvfs(journal->log, &disk) == 0 && (uint64_t)place->status.st_size > disk.f_bavail * disk.f_frsize / 4)
        return err_set(err, "the journal's disk was too full for it");
    struct fs_content content = fs_content_file(fd, place->path);
    return keep_in_file(recording, &content, record, err);
}

static int record_before(const struct recording *outer, const struct fs_place *place, bool whole, struct err *err)
{
    struct journal *journal = outer->journal;
    const struct value *known = dict_get(journal->known, place->real);
    AUTO_ARENA struct arena *arena = arena_scratch(outer->arena);
    /* The first record stands. This one only says that another change has begun. */
    if (known && (known->boolean || !whole))
        return add_record(journal, record_of(arena, "before", value_string(arena, place->real)), err);
    if (journal->room.records <= 0) {
        bool first = !journal->overflowed;
        journal->overflowed = true;
        if (journal->insists)
            return err_set(err, "the journal is full");
        if (first)
            return add_record(journal, record_of(arena, "overflow", value_bool(true)), err);
        return 0;
    }
    struct value *record = record_of(arena, "before", value_string(arena, place->real));
    struct value *snapshot = snapshot_take(arena, place, whole);
    dict_set(record, "is", snapshot);
    dict_set_bool(record, "whole", whole);
    dict_set_string(record, "state", journal->state);
    struct err lost = { .arena = arena };
    if (whole && fs_is_file(place) && keep_content(&(struct recording){ journal, arena }, place, record, &lost) < 0) {
        if (journal->insists)
            return err_set(err, "%s: %s", place->path, lost.text);
        dict_set_string(record, "lost", lost.text);
    }
    dict_set_bool(journal->known, place->real, whole);
    journal->has_hard_links |= fs_is_file(place) && place->status.st_nlink > 1;
    if (!journal->has_changes)
        dict_set(journal->pending, place->real, value_copy(journal->arena, snapshot));
    return add_record(journal, record, err);
}

static int record_entry_before(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    const struct recording *recording = context;
    if (record_before(recording, place, true, err) < 0)
        return -1;
    dict_set(recording->journal->touched, place->real, value_null());
    return recording->journal->overflowed ? FS_SKIP : 0;
}

bool journal_is_wanted(struct job *job)
{
    const struct journal *journal = journal_of(job);
    bool enabled = journal->insists || dict_flag(dict_get(job->opts, "pinch"), "undo", true);
    return enabled && !journal->broken && dict_text(job->opts, "cachedir", NULL);
}

static int record_place_before(struct host *host, const struct fs_place *place, enum gate_scope scope, struct err *err)
{
    struct recording recording = { journal_of(host->job), host->arena };
    if (scope != GATE_TREE)
        return record_before(&recording, place, scope == GATE_ENTRY, err);
    if (record_entry_before(&recording, place, "", err) < 0)
        return -1;
    struct fs_visitor visitor = { .enter = record_entry_before, .context = &recording };
    if (fs_is_folder(place))
        return fs_walk(host->arena, place, &visitor, err);
    return 0;
}

int journal_before(struct host *host, const struct fs_place *place, enum gate_scope scope, struct err *err)
{
    struct journal *journal = journal_of(host->job);
    journal->gate_passes++;
    if (journal->insists && journal->broken)
        return err_set(err, "Refusing a change that could not be undone: the journal cannot be written");
    if (!journal_is_wanted(host->job) || place->blocked ||
        path_below(place->real, opts_text(host->job->opts, "cachedir")))
        return 0;
    if ((journal->folder || open_journal(host->job, journal, host->arena, err) == 0) &&
        record_place_before(host, place, scope, err) == 0 && flush(journal, err) == 0)
        return 0;
    if (journal->insists)
        return err_note(err, "Refusing a change that could not be undone");
    give_up(host->job, err);
    err_clear(err);
    return 0;
}

/* What a command of the run does to a file counts as the run's own work. */
static struct value *current_digests(struct job *job)
{
    struct journal *journal = journal_of(job);
    if (journal->others_at_digests != journal_other_changes(job))
        dict_clear(journal->digests);
    journal->others_at_digests = journal_other_changes(job);
    return journal->digests;
}

static int record_after(struct job *job, struct arena *arena, const char *path, struct value *snapshot, struct err *err)
{
    struct journal *journal = journal_of(job);
    const struct value *before = journal->has_changes ? NULL : dict_get(journal->pending, path);
    bool whole = dict_flag(journal->known, path, false);
    if (before && (!snapshot_equal(before, snapshot, whole) || (!whole && !snapshot_same_time(before, snapshot))))
        note_changes(job, journal);
    journal->has_hard_links |= dict_int(snapshot, "links", 1) > 1;
    struct value *record = record_of(arena, "after", value_string(arena, path));
    dict_set(record, "is", snapshot);
    return add_record(journal, record, err);
}

static int record_path_after(struct job *job, struct arena *arena, const struct entry *known, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct value *snapshot;
    if (snapshot_at(scratch, known->key->text, known->value->boolean, &snapshot, &(struct err){ .arena = scratch }) < 0)
        return 0;
    return record_after(job, scratch, known->key->text, snapshot, err);
}

/* What a rename brought along was not there before. */
static int record_arrival(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    struct fs_place absent = *place;
    absent.exists = false;
    return record_entry_before(context, &absent, relative, err);
}

static int record_tree_after(struct host *host, const struct fs_place *place, struct err *err)
{
    struct journal *journal = journal_of(host->job);
    struct recording recording = { journal, host->arena };
    struct fs_visitor visitor = { .enter = record_arrival, .context = &recording };
    if (fs_is_folder(place) && dict_get(journal->known, place->real) && fs_walk(host->arena, place, &visitor, err) < 0)
        return -1;
    DICT_EACH (path, journal->touched) {
        dict_set(journal->digests, path->key->text, value_null());
        struct entry known = { path->key, dict_lookup(journal->known, path->key), 0 };
        if (known.value && record_path_after(host->job, host->arena, &known, err) < 0)
            return -1;
    }
    return 0;
}

static int record_entry_after(struct host *host, const struct fs_place *place, bool whole, struct err *err)
{
    struct value *snapshot = snapshot_take(host->arena, place, whole);
    dict_set_string(current_digests(host->job), place->real, dict_text(snapshot, "sha256", NULL));
    return record_after(host->job, host->arena, place->real, snapshot, err);
}

void journal_after(struct host *host, struct fs_place *place, enum gate_scope scope)
{
    struct journal *journal = journal_of(host->job);
    const struct value *whole = journal->folder ? dict_get(journal->known, place->real) : NULL;
    if (!journal->folder || (!whole && scope != GATE_TREE))
        return;
    struct err err = { .arena = host->arena };
    int status = place->blocked ? 0 : fs_refresh(place, &err);
    if (status == 0 && scope == GATE_TREE)
        status = record_tree_after(host, place, &err);
    else if (status == 0)
        status = record_entry_after(host, place, whole->boolean, &err);
    if (journal->touched->length > 0)
        journal->touched = dict_new(journal->arena);
    if (status < 0 || flush(journal, &err) < 0) {
        journal->has_changes = true;
        give_up(host->job, &err);
    } else if (!journal->has_changes && journal->open_changes == 0) {
        journal_close(host->job);
    }
}

void journal_expect(struct host *host, const struct fs_place *place, const struct value *content)
{
    if (!journal_of(host->job)->folder)
        return;
    const char *recorded = dict_text(current_digests(host->job), place->real, NULL);
    if (recorded && !text_equal(recorded, digest_sha256(host->arena, content->text, content->length)))
        journal_note(host->job, host->arena, "shared", value_string(host->arena, place->real), false);
}

void journal_insist(struct job *job)
{
    journal_of(job)->insists = true;
}

bool journal_insists(struct job *job)
{
    return journal_of(job)->insists;
}

void journal_begin_undo(struct job *job, const char *jid)
{
    journal_close(job);
    journal_of(job)->undoes = jid ? arena_strdup(job->arena, jid) : NULL;
    journal_of(job)->insists = false;
}

static int write_record(struct job *job, struct arena *arena, const struct value *record, struct err *err)
{
    struct journal *journal = journal_of(job);
    if (!journal->folder && open_journal(job, journal, arena, err) < 0)
        return -1;
    if (add_record(journal, record, err) < 0)
        return -1;
    return flush(journal, err);
}

void journal_note(struct job *job, struct arena *arena, const char *key, struct value *value, bool is_change)
{
    struct journal *journal = journal_of(job);
    if (!journal->folder && (!is_change || !journal_is_wanted(job)))
        return;
    struct err err = { .arena = arena };
    if (write_record(job, arena, record_of(arena, key, value), &err) < 0)
        give_up(job, &err);
    else if (is_change)
        note_changes(job, journal);
}

int journal_open_change(struct job *job, struct arena *arena, const struct value *record, struct err *err)
{
    if (write_record(job, arena, record, err) < 0)
        return -1;
    journal_of(job)->open_changes++;
    return 0;
}

void journal_close_change(struct job *job, struct arena *arena, const struct value *record, bool has_changed)
{
    struct journal *journal = journal_of(job);
    struct err err = { .arena = arena };
    journal->open_changes--;
    if (!journal->folder)
        return;
    if (has_changed)
        note_changes(job, journal);
    if (write_record(job, arena, record, &err) < 0)
        give_up(job, &err);
    else if (!journal->has_changes && journal->open_changes == 0)
        journal_close(job);
}

void journal_enter_state(struct job *job, const char *tag)
{
    journal_of(job)->state = tag;
}

uint64_t journal_other_changes(struct job *job)
{
    return job->host_changes - journal_of(job)->gate_passes;
}

void journal_review(struct job *job, struct arena *arena)
{
    struct journal *journal = journal_of(job);
    if (!journal->folder || (journal_other_changes(job) == journal->others_at_opening && !journal->has_hard_links))
        return;
    struct err err = { .arena = arena };
    DICT_EACH (known, journal->known) {
        if (record_path_after(job, arena, known, &err) < 0) {
            give_up(job, &err);
            return;
        }
    }
}
