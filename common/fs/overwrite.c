/* Writing in place, for files that a rename cannot replace. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "common/fs/private.h"
#include "common/fs/read.h"
#include "common/fs/replace.h"
#include "common/fs/stall.h"

#define CONFIGFS_MAGIC 0x62656570

struct original {
    struct fs_content content;
    uint64_t length;
    struct value *xattrs;
};

bool fs_is_kernel_setting(const struct fs_place *place)
{
    static const uint32_t kinds[] = { PROC_SUPER_MAGIC, SYSFS_MAGIC,   CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC,
                                      CONFIGFS_MAGIC,   DEBUGFS_MAGIC, TRACEFS_MAGIC,      SECURITYFS_MAGIC,
                                      SELINUX_MAGIC,    BINFMTFS_MAGIC };
    AUTO_CLOSE int fd = openat(place->folder, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct statfs filesystem;
    if (fd < 0 || fstatfs(fd, &filesystem) < 0)
        return false;
    for (size_t index = 0; index < ARRAY_LENGTH(kinds); index++) {
        if ((uint32_t)filesystem.f_type == kinds[index])
            return true;
    }
    return false;
}

/* Without O_TRUNC the old blocks stay allocated, so a full disk cannot keep the old content from coming back. */
static int put(const struct fs_place *place, const struct fs_content *content, int flags, uint64_t old_length,
               struct err *err)
{
    AUTO_CLOSE int fd = fs_open(place, O_WRONLY | flags, err);
    uint64_t length;
    if (fd < 0 || fs_content_write(content, fd, place->path, &length, err) < 0)
        return -1;
    if (!(flags & O_TRUNC) && length < old_length && TEMP_FAILURE_RETRY(ftruncate(fd, (off_t)length)) < 0)
        return err_sys(err, errno, "truncate", place->path);
    if (fs_sync_change(fd, place->path, err) < 0)
        return -1;
    return fs_close_written(&fd, place->path, err);
}

static int verify(const struct fs_place *place, const struct fs_content *content, struct err *err)
{
    bool equal;
    if (fs_holds(place, content, &equal, err) < 0)
        return -1;
    if (!equal)
        return err_set(err, "verify %s: it does not read back as it was written", place->path);
    return 0;
}

static int put_and_verify(const struct fs_place *place, const struct fs_content *content, uint64_t old_length,
                          struct err *err)
{
    if (put(place, content, 0, old_length, err) < 0) {
        /* Some filesystems take only a whole file, written from nothing. */
        if (err->errnum != ENOSYS && err->errnum != EOPNOTSUPP)
            return -1;
        err_clear(err);
        if (put(place, content, O_TRUNC, 0, err) < 0)
            return -1;
    }
    return verify(place, content, err);
}

static int keep_original(struct arena *arena, const struct fs_place *place, struct original *ret, int *spool,
                         struct err *err)
{
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    if (fd < 0 || fs_read_xattrs(arena, fd, place->path, &ret->xattrs, err) < 0)
        return -1;
    struct value *text;
    if (fs_read_fd(arena, fd, place->path, FS_KEPT_IN_MEMORY_MAX, &text, err) == 0) {
        ret->content = fs_content_bytes(text->text, text->length);
        ret->length = text->length;
        return 0;
    }
    if (err->errnum != EFBIG)
        return -1;
    err_clear(err);
    *spool = fs_open_spool(err);
    ret->content = fs_content_file(*spool, "the temporary copy");
    struct fs_content old = fs_content_file(fd, place->path);
    if (*spool < 0 || fs_content_write(&old, *spool, ret->content.path, &ret->length, err) < 0)
        return err_note(err, "keeping the old content of %s", place->path);
    return 0;
}

int fs_dress_again(struct arena *arena, const struct fs_place *place, const struct fs_attributes *attributes,
                   const struct value *xattrs, struct err *err)
{
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    struct fs_attributes owner = *attributes;
    owner.has_mode = false;
    if (fd < 0 || fs_set_attributes_fd(fd, place->path, &owner, err) < 0 ||
        fs_set_xattrs(arena, fd, place->path, xattrs, err) < 0)
        return -1;
    return fs_set_attributes_fd(fd, place->path, attributes, err);
}

static void restore(struct arena *arena, const struct fs_place *place, const struct original *original, struct err *err)
{
    struct err second = { .arena = arena };
    struct fs_attributes attributes = fs_attributes_of(&place->status);
    if ((verify(place, &original->content, &second) < 0 &&
         put_and_verify(place, &original->content, UINT64_MAX, &second) < 0) ||
        fs_dress_again(arena, place, &attributes, original->xattrs, &second) < 0)
        err->text = arena_printf(err->arena, "%s; putting the old file back failed too: %s", err->text, second.text);
}

static int write_kernel_setting(struct arena *arena, const struct fs_place *place, const struct fs_content *content,
                                struct err *err)
{
    struct err unreported = { .arena = arena };
    struct value *text;
    bool readable = fs_read_place(arena, place, FS_KEPT_IN_MEMORY_MAX, &text, &unreported) == 0;
    if (put(place, content, O_TRUNC, 0, err) == 0)
        return 0;
    if (readable) {
        struct fs_content old = fs_content_bytes(text->text, text->length);
        if (verify(place, &old, &unreported) < 0)
            put(place, &old, O_TRUNC, 0, &unreported);
    }
    return -1;
}

int fs_overwrite(struct arena *arena, const struct fs_place *place, const struct fs_content *content,
                 const struct fs_attributes *wanted, struct err *err)
{
    FS_WORKING_ON(place->real);
    if (fs_check_hard_link(place, err) < 0)
        return -1;
    if (fs_is_kernel_setting(place)) {
        if (fs_set_attributes(place, wanted, err) < 0)
            return -1;
        return write_kernel_setting(arena, place, content, err);
    }

    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    AUTO_CLOSE int spool = -1;
    struct original original;
    if (keep_original(scratch, place, &original, &spool, err) < 0)
        return -1;
    /* The new content must not be seen under the old, perhaps wider, mode. */
    struct fs_attributes attributes = fs_attributes_over(wanted, &place->status);
    if (fs_set_attributes(place, wanted, err) == 0 && put_and_verify(place, content, original.length, err) == 0 &&
        fs_dress_again(scratch, place, &attributes, original.xattrs, err) == 0)
        return 0;
    restore(scratch, place, &original, err);
    return -1;
}
