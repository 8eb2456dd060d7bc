/* Writing and reading the records of jobs that have not returned. */
#include "agent/daemon/records.h"

#include <sys/file.h>

#include "agent/daemon/stored.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"

#define FOLDER "jobs"
#define PLAIN_JID_MAX 64

/* The master chooses the jid, so only a plain one becomes a file's name. */
static const char *record_path(struct arena *arena, const struct value *opts, const char *jid)
{
    size_t length = strlen(jid);
    bool plain = length > 0 && length <= PLAIN_JID_MAX && strspn(jid, "0123456789_") == length;
    return path_join(arena, stored_path(arena, opts, FOLDER), plain ? jid : digest_sha256(arena, jid, length));
}

int record_save(const struct value *opts, struct value *request, const char *master, pid_t pid)
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct err err = { .arena = arena };
    struct value *job = dict_new(arena);
    dict_set(job, "request", value_copy(arena, request));
    dict_set_string(job, "master", master);
    dict_set_int(job, "pid", pid);
    const char *path = record_path(arena, opts, value_str(arena, dict_get(request, "jid")));
    int fd = -1;
    if (stored_save_locked(path, stored_encode(arena, "job", job), false, &fd, &err) < 0)
        log_debug("Keeping no record of the job: %s", err.text);
    return fd;
}

void record_remove(const struct value *opts, const char *jid)
{
    AUTO_ARENA struct arena *arena = arena_new();
    unlink(record_path(arena, opts, jid));
}

static bool read_record(struct arena *arena, const char *path, struct record *ret)
{
    AUTO_CLOSE int fd = stored_open(path);
    if (fd < 0)
        return false;
    /* A worker holds the lock on its record for as long as it lives, which a reused pid cannot fake. */
    bool alive = flock(fd, LOCK_SH | LOCK_NB) < 0;
    const struct value *job = dict_get(stored_read(arena, fd, path), "job");
    struct value *request = dict_get(job, "request");
    /* A record that is gone or replaced by now was not abandoned. */
    if (!alive && !stored_lock(fd))
        return false;
    if (!dict_get(request, "jid")) {
        if (!alive)
            unlink(path);
        return false;
    }
    *ret = (struct record){
        .jid = value_str(arena, dict_get(request, "jid")),
        .master = dict_text(job, "master", NULL),
        .request = request,
        .pid = (pid_t)dict_int(job, "pid", 0),
        .alive = alive,
    };
    return true;
}

struct record *records_read(struct arena *arena, const struct value *opts, size_t *ret_count)
{
    const char *folder = stored_path(arena, opts, FOLDER);
    const struct value *names = stored_names(arena, folder);
    struct record *records = arena_array(arena, names->length, sizeof *records);
    *ret_count = 0;
    LIST_EACH (name, names) {
        if (read_record(arena, path_join(arena, folder, name->text), &records[*ret_count]))
            (*ret_count)++;
    }
    return records;
}

struct value *record_describe(struct arena *arena, const struct value *request, pid_t pid)
{
    struct value *job = dict_new(arena);
    /* Set twice: so that it comes first, and so that no field of the request replaces it. */
    dict_set_int(job, "pid", pid);
    dict_update(job, value_copy(arena, request));
    dict_set_int(job, "pid", pid);
    dict_remove(job, "serial");
    if (!pid)
        dict_set_bool(job, "queued", true);
    return job;
}
