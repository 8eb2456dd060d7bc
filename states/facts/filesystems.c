/* Listing and measuring the mounted filesystems. */
#include "states/facts/filesystems.h"

#include <mntent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/os/deadline.h"

#define MOUNT_SECONDS 3

static void measure_now(void *data)
{
    struct filesystem *filesystem = data;
    struct stat status;
    filesystem->answered = statvfs(filesystem->path, &filesystem->space) == 0 && stat(filesystem->path, &status) == 0;
    filesystem->device = filesystem->answered ? status.st_dev : 0;
}

bool filesystem_measure(const char *path, struct filesystem *ret)
{
    *ret = (struct filesystem){ 0 };
    snprintf(ret->path, sizeof ret->path, "%s", path);
    if (!deadline_run(measure_now, ret, sizeof *ret, MOUNT_SECONDS))
        log_warning("Leaving out %s, which did not answer in %d seconds", path, MOUNT_SECONDS);
    return ret->answered;
}

DEFINE_CLEANUP(FILE *, endmntent);

int filesystems_list(struct arena *arena, struct value **ret, struct err *err)
{
    AUTO(endmntent) FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return err_sys(err, errno, "open", "/proc/self/mounts");
    struct mntent row;
    char line[2 * PATH_MAX];
    *ret = dict_new(arena);
    while (getmntent_r(table, &row, line, sizeof line)) {
        dict_remove(*ret, row.mnt_dir);
        /* Asking an automounter's folder would mount it. */
        if (!text_equal(row.mnt_type, "autofs"))
            dict_set(*ret, row.mnt_dir, list_of_strings(arena, row.mnt_fsname, row.mnt_type, NULL));
    }
    return 0;
}
