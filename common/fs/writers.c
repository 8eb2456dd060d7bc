/* Finding a file's other writers, by a lease or by looking through /proc. */
#include "common/fs/writers.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <string.h>
#include <sys/vfs.h>

#include "common/fs/read.h"

#define CIFS_MAGIC 0xff534d42
#define SMB2_MAGIC 0xfe534d42

bool fs_lease(int fd, int type)
{
    /* The kernel tells of a waiting open with a signal. SIGIO would end the process, and SIGURG does nothing. */
    return fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, type) == 0;
}

bool fs_lease_is_wanted(int fd)
{
    return fcntl(fd, F_GETLEASE) != F_RDLCK;
}

/* These also deny a lease that their server has not backed. */
static bool is_on_server(int fd)
{
    struct statfs filesystem;
    if (fstatfs(fd, &filesystem) < 0)
        return false;
    uint32_t type = (uint32_t)filesystem.f_type;
    return type == NFS_SUPER_MAGIC || type == CIFS_MAGIC || type == SMB2_MAGIC;
}

/* Following the links could hang on another mount, so their text is compared. Their mode shows how they are open. */
static bool process_writes(struct arena *arena, const char *pid, const char *real)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    const char *folder = arena_printf(scratch, "/proc/%s/fd", pid);
    struct value *numbers;
    if (fs_list_folder_at(scratch, AT_FDCWD, folder, folder, &numbers, &(struct err){ .arena = scratch }) < 0)
        return false;
    LIST_EACH (number, numbers) {
        const char *link = arena_printf(scratch, "%s/%s", folder, number->text);
        char target[PATH_MAX];
        struct stat status;
        ssize_t length = readlink(link, target, sizeof target);
        if (length == (ssize_t)strlen(real) && memcmp(target, real, (size_t)length) == 0 && lstat(link, &status) == 0 &&
            (status.st_mode & S_IWUSR))
            return true;
    }
    return false;
}

static bool any_process_writes(struct arena *arena, const char *real)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct value *names;
    if (fs_list_folder_at(scratch, AT_FDCWD, "/proc", "/proc", &names, &(struct err){ .arena = scratch }) < 0)
        return false;
    LIST_EACH (name, names) {
        if (isdigit((unsigned char)name->text[0]) && process_writes(scratch, name->text, real))
            return true;
    }
    return false;
}

bool fs_has_writer(struct arena *arena, const struct fs_place *place)
{
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, &(struct err){ .arena = arena });
    if (fd < 0 || fs_lease(fd, F_RDLCK))
        return false;
    if (errno == EAGAIN && !is_on_server(fd))
        return true;
    /* The slow way, for a filesystem without leases and for another user's file. */
    return any_process_writes(arena, place->real);
}
