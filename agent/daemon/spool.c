/* Saving undelivered returns, and taking them up again. */
#include "agent/daemon/spool.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "agent/daemon/control.h"
#include "agent/daemon/stored.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/codec/msgpack.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/private.h"

#define FOLDER "spool"

/* The end of an entry's name. */
static const char *master_mark(struct arena *arena, const char *master)
{
    return arena_printf(arena, "-%.8s", digest_sha256(arena, master, strlen(master)));
}

struct value *spool_list(struct arena *arena, const struct value *opts)
{
    return stored_names(arena, stored_path(arena, opts, FOLDER));
}

bool spool_name_is_for(struct arena *arena, const char *name, const char *master)
{
    return text_ends_with(name, master_mark(arena, master));
}

/* Counts from the newest return down, so that it is the oldest that go. */
static void make_room(const char *folder, int64_t room)
{
    AUTO_ARENA struct arena *arena = arena_new();
    const struct value *names = stored_names(arena, folder);
    for (size_t kept = 0; kept < names->length; kept++) {
        const char *path = path_join(arena, folder, names->items[names->length - 1 - kept]->text);
        struct stat file;
        if (lstat(path, &file) < 0)
            continue;
        room -= file.st_size;
        if ((room < 0 || kept + 1 >= SPOOL_FILES_MAX) && unlink(path) == 0)
            log_error("The spool is full (pinch:spool_megabytes, or %d returns). Dropped its oldest return, %s",
                      SPOOL_FILES_MAX, path);
    }
}

int spool_add(struct arena *arena, const struct value *opts, const char *master, struct value *load,
              struct spool_claim *ret, struct err *err)
{
    static unsigned added;
    const char *folder = stored_path(arena, opts, FOLDER);
    const struct value *bytes = stored_encode(arena, "load", load);
    double megabytes = dict_number(dict_get(opts, "pinch"), "spool_megabytes", SPOOL_MEGABYTES_DEFAULT);
    int64_t room = (int64_t)(megabytes * (1 << 20)) - (int64_t)bytes->length;
    if (room < 0)
        return err_set(err, "it is larger than the whole spool (pinch:spool_megabytes)");
    make_room(folder, room);
    /* The padded time comes first, so that the names sort by age. */
    const char *path = arena_printf(arena, "%s/%018.6f-%d-%u%s", folder, clock_wall_seconds(), (int)getpid(), added++,
                                    master_mark(arena, master));
    if (stored_save_locked(path, bytes, true, &ret->fd, err) < 0)
        return -1;
    ret->path = path;
    return 0;
}

struct value *spool_claim(struct arena *arena, const struct value *opts, const char *name, struct spool_claim *ret)
{
    const char *path = path_join(arena, stored_path(arena, opts, FOLDER), name);
    AUTO_CLOSE int fd = stored_open(path);
    /* Whoever holds the lock is delivering this return. */
    if (fd < 0 || !stored_lock(fd))
        return NULL;
    struct value *load = dict_get(stored_read(arena, fd, path), "load");
    if (!value_is(load, V_DICT)) {
        log_error("Removing %s from the spool: it is garbled", path);
        unlink(path);
        return NULL;
    }
    *ret = (struct spool_claim){ .fd = fd_take(&fd), .path = path };
    return load;
}

void spool_hand_over(struct arena *arena, const struct value *opts, struct spool_claim *claim)
{
    struct err err = { .arena = arena };
    struct value *answer;
    fd_close(&claim->fd);
    (void)control_ask(arena, opts, control_question(arena, "spooled"), CONTROL_PATIENCE_SECONDS, &answer, &err);
}

void spool_remove(struct spool_claim *claim)
{
    if (claim->fd >= 0 && unlink(claim->path) < 0 && errno != ENOENT)
        log_error("Cannot remove %s, which was delivered: %s", claim->path, strerror(errno));
    fd_close(&claim->fd);
}
