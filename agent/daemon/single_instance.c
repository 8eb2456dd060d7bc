/* The lock and the process record that keep a second minion from starting. */
#include "agent/daemon/single_instance.h"

#include <fcntl.h>
#include <sys/file.h>

#include "agent/daemon/control.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/json.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "states/job/opts.h"

/* A daemon that was killed a moment ago, or a fork that it had just made, may still hold the lock. */
#define LOCK_TRIES 20
#define LOCK_PAUSE_SECONDS 0.05
/* Of the fields in /proc/PID/stat, counted from the one after the name. */
#define STAT_START_TIME 19

const char *single_instance_record_path(struct arena *arena, const struct value *opts)
{
    const char *pidfile = opts_text(opts, "pidfile");
    return arena_printf(arena, "%s/process_responsibility_%s", path_dirname(arena, pidfile), path_basename(pidfile));
}

static const char *read_text(struct arena *arena, const char *path)
{
    struct err err = { .arena = arena };
    struct value *content;
    return fs_read_file(arena, path, FS_READ_MAX, &content, &err) == 0 ? content->text : "";
}

/* A live process as salt-minion records it, or NULL. */
static struct value *describe_process(struct arena *arena, int64_t pid)
{
    const char *stat = read_text(arena, arena_printf(arena, "/proc/%lld/stat", (long long)pid));
    const char *boot = strstr(read_text(arena, "/proc/stat"), "\nbtime ");
    const char *name = strchr(stat, '(');
    /* The name may itself hold spaces and parentheses. */
    const char *name_end = strrchr(stat, ')');
    const struct value *fields = name && name_end ? text_words(arena, name_end + 1) : NULL;
    if (!boot || !fields || fields->length <= STAT_START_TIME || value_is_text(fields->items[0], "Z"))
        return NULL;
    double since_boot = strtod(fields->items[STAT_START_TIME]->text, NULL) / (double)sysconf(_SC_CLK_TCK);
    struct value *process = dict_new(arena);
    dict_set_int(process, "pid", pid);
    dict_set(process, "name", value_string_n(arena, name + 1, (size_t)(name_end - name - 1)));
    dict_set(process, "start_time", value_float(arena, since_boot + strtod(boot + strlen("\nbtime "), NULL)));
    return process;
}

/* The record's start time goes wrong when the clock steps. The event socket, named after the id, does not. */
static int check_salt_minion(struct arena *arena, const struct value *opts, struct err *err)
{
    struct err passing = { .arena = arena };
    const char *text = read_text(arena, single_instance_record_path(arena, opts));
    struct value *record = NULL;
    int64_t pid = 0;
    if (json_decode(arena, text, strlen(text), "", &record, &passing) == 0)
        pid = dict_int(record, "pid", 0);
    const struct value *process = NULL;
    if (pid > 0 && pid != getpid())
        process = describe_process(arena, pid);
    /* Name and start time must match too, since the pid may belong to another process by now. */
    if (process && value_equal(process, record))
        return err_set(err, "a minion is running already: %s, pid %lld. Stop it first", dict_text(process, "name", ""),
                       (long long)pid);

    const char *id = value_str(arena, dict_get(opts, "id"));
    const char *hash = "";
    (void)digest_bytes(arena, opts_text(opts, "hash_type"), id, strlen(id), &hash, &passing);
    AUTO_CLOSE int fd = control_socket(opts, arena_printf(arena, "minion_event_%.10s_pull.ipc", hash), false, &passing);
    if (fd >= 0)
        return err_set(err, "salt-minion is running already under this id. Stop it first");
    return 0;
}

/* In place, since an ordinary user may own the file but not its folder. */
static int save_record(struct arena *arena, const char *path, struct err *err)
{
    struct buf text = { .arena = arena };
    const struct value *process = describe_process(arena, getpid());
    if (!process)
        return err_set(err, "/proc does not describe this process");
    if (json_encode(&text, process, &(struct json_format){ 0 }, err) < 0 ||
        fs_make_folders(path_dirname(arena, path), 0700, err) < 0)
        return -1;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return err_sys(err, errno, "open", path);
    return fs_write_all(fd, text.data, text.length, path, err);
}

static const char *lock_folder(const struct value *opts)
{
    return opts_text(opts, "sock_dir");
}

/* A host whose disks are all read-only is better served by a daemon without the lock than by none. */
static int lock_alone(const struct value *opts, int *ret, struct err *err)
{
    AUTO_ARENA struct arena *arena = arena_new();
    AUTO_CLOSE int fd = open(lock_folder(opts), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int tries = 1; fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK; tries++) {
        if (tries == LOCK_TRIES)
            return err_set(err, "another pinch daemon is running with the sock_dir %s", lock_folder(opts));
        clock_sleep(LOCK_PAUSE_SECONDS);
    }
    if (check_salt_minion(arena, opts, err) < 0)
        return -1;
    *ret = fd_take(&fd);
    return 0;
}

int single_instance_check(const struct value *opts, struct err *err)
{
    AUTO_CLOSE int fd = -1;
    return lock_alone(opts, &fd, err);
}

int single_instance_claim(const struct value *opts, int *ret, struct err *err)
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct err passing = { .arena = arena };
    (void)fs_make_folders(lock_folder(opts), 0700, &passing);
    if (lock_alone(opts, ret, err) < 0)
        return -1;
    if (save_record(arena, single_instance_record_path(arena, opts), &passing) < 0)
        log_warning("Cannot keep salt-minion from starting beside pinch: %s", passing.text);
    return 0;
}

void single_instance_release(const struct value *opts)
{
    AUTO_ARENA struct arena *arena = arena_new();
    AUTO_CLOSE int emptied =
        open(single_instance_record_path(arena, opts), O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC);
}
