/* Staging new content beside a file and renaming it into place. */
#include "common/fs/replace.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>

#include "common/base/text.h"
#include "common/fs/private.h"
#include "common/fs/scratch.h"
#include "common/fs/stall.h"
#include "common/os/interrupt.h"

struct replacement {
    struct arena *arena;
    const struct fs_place *place;
    const struct fs_content *content;
    struct fs_attributes attributes;
    struct value *xattrs; /* NULL for a new file, which keeps what it inherits */
    mode_t first_mode;
    bool refused;            /* the filesystem does not allow this method */
    bool attributes_refused; /* nor that the new file gets its owner, mode or xattrs */
};

bool fs_is_refusal(int errnum)
{
    return errnum == EPERM || errnum == EACCES || errnum == EROFS || errnum == ENOSYS || errnum == EOPNOTSUPP ||
           errnum == EINVAL || errnum == EBUSY || errnum == EXDEV;
}

const char *fs_temporary_name(struct arena *arena)
{
    unsigned char random[8];
    randombytes_buf(random, sizeof random);
    return arena_printf(arena, ".pinch-%s", text_hex(arena, random, sizeof random));
}

int fs_open_spool(struct err *err)
{
    const char *folder = getenv("TMPDIR");
    char *path = fs_scratch_hidden_template(err->arena, text_is_empty(folder) ? "/var/tmp" : folder);
    AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0 || unlink(path) < 0)
        return err_sys(err, errno, "create", path);
    return fd_take(&fd);
}

/* Writing and chown clear capabilities and set-id bits, and an ACL moves the mode, hence the order. */
static int dress(const struct replacement *job, int fd, struct err *err)
{
    const char *path = job->place->path;
    struct fs_attributes owner = job->attributes;
    owner.has_mode = false;
    if (fs_set_attributes_fd(fd, path, &owner, err) < 0 ||
        (job->xattrs && fs_set_xattrs(job->arena, fd, path, job->xattrs, err) < 0))
        return -1;
    if (job->attributes.has_mode)
        return fs_set_attributes_fd(fd, path, &job->attributes, err);
    return 0;
}

static int fill(struct replacement *job, int *fd, struct err *err)
{
    const char *path = job->place->path;
    if (fs_content_write(job->content, *fd, path, NULL, err) < 0)
        return -1;
    if (dress(job, *fd, err) < 0) {
        job->attributes_refused = fs_is_refusal(err->errnum);
        job->refused = job->attributes_refused && fs_is_file(job->place);
        return -1;
    }
    if (fs_sync_change(*fd, path, err) < 0)
        return -1;
    return fs_close_written(fd, path, err);
}

/* Makes a complete file of this name beside the place, or none. */
static int create(struct replacement *job, const char *name, struct err *err)
{
    const struct fs_place *place = job->place;
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_NOCTTY | O_CLOEXEC;
    job->refused = false;
    AUTO_CLOSE int fd = TEMP_FAILURE_RETRY(openat(place->folder, name, flags, job->first_mode));
    if (fd < 0) {
        /* procfs answers a new name with ENOENT. */
        job->refused = fs_is_refusal(errno) || errno == ENOENT;
        return err_sys(err, errno, place->exists ? "create a file beside" : "create", place->path);
    }
    if (fill(job, &fd, err) == 0)
        return 0;
    fd_close(&fd);
    (void)TEMP_FAILURE_RETRY(unlinkat(place->folder, name, 0));
    return -1;
}

/* Where chmod is refused, the mode that a file is created with may still hold. */
static int create_either_way(struct replacement *job, const char *name, struct err *err)
{
    job->first_mode = fs_first_mode(&job->attributes, 0666);
    if (create(job, name, err) == 0)
        return 0;
    mode_t exact = job->attributes.mode & ACCESSPERMS;
    if (!job->attributes_refused || !text_equal(err->op, "chmod") || exact == job->first_mode)
        return -1;
    err_clear(err);
    job->first_mode = exact;
    return create(job, name, err);
}

static int replace_by_rename(struct replacement *job, struct err *err)
{
    const struct fs_place *place = job->place;
    const char *temporary = fs_scratch_name(job->arena, place->real);
    if (create_either_way(job, temporary, err) < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(renameat(place->folder, temporary, place->folder, place->name)) == 0)
        return 0;
    int cause = errno;
    (void)TEMP_FAILURE_RETRY(unlinkat(place->folder, temporary, 0));
    job->refused = fs_is_refusal(cause);
    return err_sys(err, cause, "rename onto", place->path);
}

/* The old file is closed again before the rename, or FUSE would keep it under a hidden name. */
static int study_old_file(struct replacement *job, struct err *err)
{
    const struct fs_place *place = job->place;
    job->attributes = fs_attributes_over(&job->attributes, &place->status);
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    if (fd >= 0 && fs_read_xattrs(job->arena, fd, place->path, &job->xattrs, err) == 0)
        return 0;
    job->refused = fs_is_refusal(err->errnum);
    return -1;
}

int fs_stage(struct arena *arena, const struct fs_place *place, const char *name, const struct fs_content *content,
             const struct fs_attributes *wanted, bool *refused, struct err *err)
{
    struct replacement job = { .arena = arena, .place = place, .content = content, .attributes = *wanted };
    bool staged = (!place->exists || study_old_file(&job, err) == 0) && create_either_way(&job, name, err) == 0;
    *refused = job.refused;
    return staged ? 0 : -1;
}

int fs_replace(struct arena *arena, const struct fs_place *place, const struct fs_content *content,
               const struct fs_attributes *wanted, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_need_folder(place, "create", err) < 0)
        return -1;
    INTERRUPTS_HELD;
    bool is_new = !place->exists || fs_is_link(place);
    if (fs_is_file(place) && (place->status.st_nlink > 1 || place->borrowed))
        return fs_overwrite(arena, place, content, wanted, err);

    struct replacement job = { .arena = arena, .place = place, .content = content, .attributes = *wanted };
    if ((is_new || study_old_file(&job, err) == 0) && replace_by_rename(&job, err) == 0)
        return 0;
    if (!job.refused || fs_is_link(place))
        return -1;
    err_clear(err);
    if (is_new)
        return create_either_way(&job, place->name, err);
    return fs_overwrite(arena, place, content, wanted, err);
}
