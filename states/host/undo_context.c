/* Keeping the undo's context with the job. */
#include "states/host/undo_context.h"

struct undo_context *undo_context(struct job *job)
{
    return JOB_CACHE(job, struct undo_context);
}

bool undo_may_clear(const struct undo_context *context, const char *name)
{
    return context->is_checking &&
           (context->has_run_scripts || dict_get(context->changes, name) || dict_get(context->things, name));
}

bool undo_is_after_run(const struct undo_context *context, const struct stat *file)
{
    if (file->st_mtim.tv_sec != context->run_ended.tv_sec)
        return file->st_mtim.tv_sec > context->run_ended.tv_sec;
    return file->st_mtim.tv_nsec > context->run_ended.tv_nsec;
}

bool undo_is_before_run(const struct undo_context *context, const struct stat *file)
{
    return (double)file->st_mtim.tv_sec + (double)file->st_mtim.tv_nsec / 1e9 < context->run_began;
}
