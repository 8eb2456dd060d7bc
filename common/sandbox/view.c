/* Laying out the mounts of a strict sandbox. */
#include "common/sandbox/view.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/sandbox/mount.h"

/* Root needs no capability to open the disks that it owns, hence no devices. */
#define INERT (MOUNT_NO_SETUID | MOUNT_NO_DEVICES)

/* The process ends or executes soon, and either closes them. */
static int copy_write_paths(const struct sandbox *sandbox, int *copies, struct err *err)
{
    LIST_EACH (path, sandbox->write) {
        if (path_below(SANDBOX_TMPDIR, path->text) && path->length > 1)
            return err_set(err, "write cannot open all of %s; name what the command needs in it", path->text);
        if ((copies[path_index] = mount_copy(path->text, err)) < 0)
            return -1;
    }
    return 0;
}

/* Our /dev is new, so it has no entry to mount on. */
static int make_mount_point(struct arena *arena, int copy, const char *path, struct err *err)
{
    struct stat status;
    if (access(path, F_OK) == 0 || fstat(copy, &status) < 0)
        return 0;
    if (fs_make_folders(S_ISDIR(status.st_mode) ? path : path_dirname(arena, path), 0755, err) < 0)
        return -1;
    if (S_ISDIR(status.st_mode) || mknod(path, S_IFREG, 0) == 0)
        return 0;
    return err_sys(err, errno, "create", path);
}

static int attach_write_paths(struct arena *arena, const struct sandbox *sandbox, const int *copies, struct err *err)
{
    LIST_EACH (path, sandbox->write) {
        bool device = path_below(path->text, "/dev");
        if (text_equal(path->text, "/"))
            continue;
        if ((device && make_mount_point(arena, copies[path_index], path->text, err) < 0) ||
            mount_attach(copies[path_index], path->text, err) < 0 ||
            mount_restrict_tree(path->text, device ? MOUNT_NO_SETUID : INERT, err) < 0)
            return -1;
    }
    return 0;
}

static int restrict_all_but_devices(struct arena *arena, const struct sandbox *sandbox, struct err *err)
{
    if (mount_devices(arena, "/dev", err) < 0)
        return -1;
    AUTO_CLOSE int devices = mount_copy("/dev", err);
    unsigned restrictions = INERT;
    if (!list_contains_text(sandbox->write, "/"))
        restrictions = INERT | MOUNT_READ_ONLY;
    if (devices < 0 || mount_restrict_tree("/", restrictions, err) < 0 || mount_attach(devices, "/dev", err) < 0)
        return -1;
    if (access("/sys/kernel", F_OK) == 0)
        return mount_restrict_tree("/sys", MOUNT_READ_ONLY, err);
    return 0;
}

static int mount_processes(bool user_namespace, struct err *err)
{
    if (mount_new("proc", "/proc", MS_RDONLY | MS_NOEXEC, "hidepid=ptraceable", err) == 0)
        return 0;
    /* Where parts of /proc are covered, a user namespace gets no new one. Landlock still guards what the old lists. */
    if (user_namespace && err->errnum == EPERM)
        return mount_restrict_tree("/proc", MOUNT_READ_ONLY, err);
    return -1;
}

static int mount_private_folder(struct arena *arena, const struct sandbox *sandbox, struct err *err)
{
    const char *options = NULL;
    if (sandbox->memory)
        options = arena_printf(arena, "size=%" PRIu64, sandbox->memory);
    if (mount_new("tmpfs", SANDBOX_PRIVATE_FOLDER, 0, options, err) < 0)
        return -1;
    if (mkdir(SANDBOX_TMPDIR, 01777) < 0)
        return err_sys(err, errno, "mkdir", SANDBOX_TMPDIR);
    return 0;
}

static int hide(const char *path, struct err *err)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return 0;
    if (S_ISDIR(status.st_mode))
        return mount_new("tmpfs", path, MS_RDONLY, "mode=0,size=4k", err);
    return mount_bind("/dev/null", path, MOUNT_READ_ONLY | MOUNT_NO_DEVICES, err);
}

static int make_read_only(const struct value *paths, struct err *err)
{
    LIST_EACH (path, paths) {
        if (mount_bind(path->text, path->text, MOUNT_READ_ONLY, err) < 0)
            return -1;
    }
    return 0;
}

int view_shield(const struct value *paths, struct err *err)
{
    if (unshare(CLONE_NEWNS) < 0)
        return err_sys(err, errno, "unshare", "the mount namespace");
    if (mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
        return err_sys(err, errno, "mount", "/ as a follower");
    return make_read_only(paths, err);
}

/* A mount point cannot be renamed or removed. */
static int apply_guards(const struct sandbox *sandbox, struct err *err)
{
    LIST_EACH (path, sandbox->pinned) {
        if (!text_equal(path->text, "/") && mount_bind(path->text, path->text, 0, err) < 0)
            return -1;
    }
    if (make_read_only(sandbox->read_only, err) < 0)
        return -1;
    LIST_EACH (path, sandbox->hidden) {
        if (hide(path->text, err) < 0)
            return -1;
    }
    return 0;
}

/* The /dev/null that we were handed lies on the host's own mount, where its mode could be changed. */
static int reopen_null(struct err *err)
{
    AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0)
        return err_sys(err, errno, "open", "/dev/null");
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        struct stat status;
        if (fstat(fd, &status) == 0 && S_ISCHR(status.st_mode))
            dup2(null, fd);
    }
    return 0;
}

int view_enter(struct arena *arena, const struct sandbox *sandbox, bool user_namespace, struct err *err)
{
    int *copies = arena_array(arena, list_length(sandbox->write) + 1, sizeof *copies);
    mode_t mask = umask(0);
    if (mount_namespace_enter(err) < 0 || copy_write_paths(sandbox, copies, err) < 0 ||
        restrict_all_but_devices(arena, sandbox, err) < 0 || mount_processes(user_namespace, err) < 0 ||
        mount_private_folder(arena, sandbox, err) < 0 || attach_write_paths(arena, sandbox, copies, err) < 0 ||
        mount_restrict("/dev", MOUNT_READ_ONLY, err) < 0 || apply_guards(sandbox, err) < 0)
        return -1;
    umask(mask);
    /* The working folder may lie under what was just covered. */
    if (chdir("/") < 0)
        return err_sys(err, errno, "enter", "/");
    return reopen_null(err);
}
