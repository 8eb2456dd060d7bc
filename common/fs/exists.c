/* Testing for a path or a glob, where only some errors mean that nothing is there. */
#include "common/fs/exists.h"

#include <errno.h>
#include <glob.h>

#include "common/fs/place.h"
#include "common/fs/stall.h"
#include "common/text/glob.h"

static bool means_absent(int errnum)
{
    return errnum == ENOENT || errnum == ENOTDIR || errnum == ELOOP || errnum == ENAMETOOLONG;
}

int fs_exists(const char *path, unsigned flags, struct stat *ret, struct err *err)
{
    if (fs_peek(path, flags, ret))
        return 1;
    if (!means_absent(errno))
        return err_sys(err, errno, "stat", path);
    return 0;
}

/* glob(3) gives its callback no context, and keeps no errno. */
static _Thread_local int listing_errnum;

static int stop_unless_absent(const char *folder, int errnum)
{
    listing_errnum = errnum;
    return !means_absent(errnum);
}

int fs_glob(struct arena *arena, const char *pattern, int flags, struct value **ret, struct err *err)
{
    FS_WORKING_ON(pattern);
    glob_t found = { 0 };
    int status = glob(pattern, flags, stop_unless_absent, &found);
    *ret = list_new(arena);
    for (size_t index = 0; status == 0 && index < found.gl_pathc; index++)
        list_add_string(*ret, found.gl_pathv[index]);
    globfree(&found);
    if (status != 0 && status != GLOB_NOMATCH)
        return err_sys(err, status == GLOB_ABORTED ? listing_errnum : ENOMEM, "list", pattern);
    /* Without wildcards nothing is listed, and glob(3) takes any failed look for no match. */
    struct stat unused;
    if (status == GLOB_NOMATCH && !glob_has_wildcards(pattern) && fs_exists(pattern, FS_NO_FOLLOW, &unused, err) < 0)
        return -1;
    return 0;
}
