/* Making and removing a run's scratch folder. */
#include "states/engine/scratch.h"

#include "common/base/log.h"
#include "common/fs/place.h"
#include "common/fs/scratch.h"
#include "common/fs/tree.h"

/* Not /tmp, which is memory on many small hosts. */
#define PARENT "/var/tmp"

struct run_scratch {
    const struct state_run *run;
    const char *path;
};

static void remove_folder(struct arena *arena, const char *path)
{
    struct err err = { .arena = arena };
    FS_PLACE(place);
    if (fs_locate(arena, path, FS_NO_FOLLOW, &place, &err) < 0 || fs_remove_tree(arena, &place, &err) < 0)
        log_warning("removing a dry run's folder: %s", err.text);
}

int run_scratch_make(struct job *job, const char **ret, struct err *err)
{
    struct run_scratch *scratch = JOB_CACHE(job, struct run_scratch);
    if (!scratch->path) {
        char *path = fs_scratch_template(job->arena, PARENT, "");
        if (!mkdtemp(path))
            return err_sys(err, errno, "create", path);
        *scratch = (struct run_scratch){ job->run, path };
        if (chmod(path, 0755) < 0)
            return err_sys(err, errno, "chmod", path);
    }
    *ret = scratch->path;
    return 0;
}

const char *run_scratch_path(struct job *job)
{
    return JOB_CACHE(job, struct run_scratch)->path;
}

void run_scratch_end(const struct state_run *run)
{
    struct run_scratch *scratch = JOB_CACHE(run->job, struct run_scratch);
    if (scratch->run != run)
        return;
    remove_folder(run->arena, scratch->path);
    *scratch = (struct run_scratch){ 0 };
}
