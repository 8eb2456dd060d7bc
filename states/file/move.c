#include "states/file/move.h"

#include <fcntl.h>

#include "common/fs/path.h"
#include "common/fs/replace.h"
#include "common/fs/vital.h"
#include "common/text.h"
#include "states/file/steps.h"
#include "states/host/write.h"

struct copier {
    struct plan *plan;
    const struct copying *copying;
    const char *source, *destination; /* without links */
    const char *fresh;                /* the relative path of the new folder that the walk is in, or NULL */
};

struct entry_copy {
    const char *from, *to;
    struct stat status;
    struct fs_attributes wanted;
    bool with_times, with_xattrs;
};

static int copy_xattrs(struct host *host, const struct entry_copy *copy, struct err *err)
{
    FS_PLACE(source);
    struct value *xattrs;
    AUTO_CLOSE int fd =
        fs_locate(host->arena, copy->from, FS_FOR_SOURCE, &source, err) < 0 ? -1 : fs_open_for_xattrs(&source, err);
    if (fd < 0 || fs_read_xattrs(host->arena, fd, copy->from, &xattrs, err) < 0)
        return -1;
    return xattrs->length > 0 ? host_set_xattrs(host, copy->to, xattrs, err) : 0;
}

static int unless_refused(int status, struct err *err)
{
    if (status == 0 || !fs_is_refusal(err->errnum))
        return status;
    err_clear(err);
    return 0;
}

static int finish_entry(struct host *host, const struct entry_copy *copy, struct err *err)
{
    const struct timespec times[] = { copy->status.st_atim, copy->status.st_mtim };
    if (copy->with_xattrs && unless_refused(copy_xattrs(host, copy, err), err) < 0)
        return -1;
    return copy->with_times ? unless_refused(host_set_times(host, copy->to, FS_NO_FOLLOW, times, err), err) : 0;
}

static int copy_file_step(struct host *outer, struct step *step, struct err *err)
{
    const struct entry_copy *copy = step->data;
    AUTO_ARENA struct arena *scratch = arena_scratch(outer->arena);
    struct host host = { .job = outer->job, .arena = scratch };
    FS_PLACE(source);
    unsigned flags = FS_FOR_SOURCE | FS_NO_FOLLOW;
    AUTO_CLOSE int fd = fs_locate(scratch, copy->from, flags, &source, err) < 0 ? -1 : fs_open(&source, O_RDONLY, err);
    struct fs_content content = fs_content_file(fd, copy->from);
    if (fd < 0 || host_write_content(&host, copy->to, FS_NO_FOLLOW, &content, &copy->wanted, err) < 0)
        return -1;
    return finish_entry(&host, copy, err);
}

static int make_node_step(struct host *host, struct step *step, struct err *err)
{
    const struct entry_copy *copy = step->data;
    return host_make_node(host, copy->to, copy->status.st_mode & S_IFMT, copy->status.st_rdev, &copy->wanted, err);
}

static int finish_folder_step(struct host *host, struct step *step, struct err *err)
{
    const struct entry_copy *copy = step->data;
    if (host_set_attributes(host, copy->to, FS_NO_FOLLOW, &copy->wanted, err) < 0)
        return -1;
    return finish_entry(host, copy, err);
}

static struct entry_copy describe(const struct copier *copier, const struct fs_place *source, const char *relative,
                                  struct arena *arena)
{
    const struct copying *copying = copier->copying;
    struct fs_attributes wanted = *relative ? copying->below : copying->top;
    wanted.has_mode = wanted.has_mode && !*relative;
    if (copying->exact) {
        wanted = fs_attributes_of(&source->status);
        wanted.optional = FS_ALL_ATTRIBUTES;
    } else if (!wanted.has_mode) {
        wanted.mode = fs_attributes_over(&wanted, &source->status).mode;
        wanted.has_mode = true;
        wanted.optional |= FS_MODE;
    }
    bool whole = copying->exact || *relative || fs_is_folder(source);
    return (struct entry_copy){
        .from = arena_strdup(arena, source->real),
        .to = *relative ? path_join(arena, copier->destination, relative) : copier->destination,
        .status = source->status,
        .wanted = wanted,
        .with_times = whole,
        .with_xattrs = whole,
    };
}

static struct entry_copy *kept(const struct copier *copier, const struct fs_place *source, const char *relative)
{
    struct entry_copy *copy = ARENA_NEW(copier->plan->arena, struct entry_copy);
    *copy = describe(copier, source, relative, copier->plan->arena);
    return copy;
}

/* Of two entries of one type. */
static int compare(struct arena *arena, const struct fs_place *source, const struct fs_place *present, bool *ret,
                   struct err *err)
{
    *ret = fs_is_folder(source) || source->status.st_rdev == present->status.st_rdev;
    if (fs_is_file(source)) {
        AUTO_CLOSE int fd = fs_open(source, O_RDONLY, err);
        struct fs_content content = fs_content_file(fd, source->path);
        return fd < 0 ? -1 : fs_holds(present, &content, ret, err);
    }
    if (!fs_is_link(source))
        return 0;
    const char *targets[2];
    if (fs_read_link(arena, source, &targets[0], err) < 0 || fs_read_link(arena, present, &targets[1], err) < 0)
        return -1;
    *ret = text_equal(targets[0], targets[1]);
    return 0;
}

static int plan_new_entry(struct copier *copier, const struct fs_place *source, const char *relative, struct err *err)
{
    struct plan *plan = copier->plan;
    const struct entry_copy *copy = kept(copier, source, relative);
    const char *target;
    if (fs_is_folder(source)) {
        /* It must take its entries before it gets a mode that may forbid that. */
        struct fs_attributes open = { .has_mode = true, .mode = copy->wanted.mode | S_IRWXU, .optional = FS_MODE };
        plan_make_folders(plan, copy->to, &open);
        copier->fresh = copier->fresh ? copier->fresh : arena_strdup(plan->arena, relative);
    } else if (!fs_is_link(source)) {
        plan_step(plan, fs_is_file(source) ? copy_file_step : make_node_step, copy);
    } else if (fs_read_link(plan->arena, source, &target, err) == 0) {
        plan_make_symlink(plan, copy->to, target, &copy->wanted);
    } else {
        return -1;
    }
    return 0;
}

static int remove_strangers(const struct copier *copier, const struct fs_place *source, const struct fs_place *present,
                            struct arena *scratch, struct err *err)
{
    struct value *names;
    if (fs_list_place(scratch, present, &names, err) < 0)
        return -1;
    LIST_EACH (name, names) {
        FS_PLACE(original);
        if (fs_locate_child(scratch, source, name->text, &original, err) < 0)
            return -1;
        if (!original.exists)
            plan_remove(copier->plan, path_join(copier->plan->arena, present->real, name->text));
    }
    return 0;
}

static int copy_entry(void *context, const struct fs_place *source, const char *relative, struct err *err)
{
    struct copier *copier = context;
    if (copier->fresh)
        return plan_new_entry(copier, source, relative, err);
    AUTO_ARENA struct arena *scratch = arena_scratch(copier->plan->arena);
    struct entry_copy copy = describe(copier, source, relative, scratch);
    FS_PLACE(present);
    if (fs_locate(scratch, copy.to, FS_NO_FOLLOW, &present, err) < 0)
        return -1;
    bool same_type = present.exists && (present.status.st_mode & S_IFMT) == (source->status.st_mode & S_IFMT);
    bool same = false;
    if (same_type && compare(scratch, source, &present, &same, err) < 0)
        return -1;
    if (!same) {
        bool in_one_step = (fs_is_file(source) || fs_is_link(source)) && (fs_is_file(&present) || fs_is_link(&present));
        if (fs_is_folder(&present) && !copier->copying->mirror)
            return err_sys(err, EISDIR, "copy onto", copy.to);
        if (present.exists && !in_one_step)
            plan_remove(copier->plan, arena_strdup(copier->plan->arena, copy.to));
        return plan_new_entry(copier, source, relative, err);
    }
    if (fs_attributes_are_due(&copy.wanted, &present))
        plan_set_attributes(copier->plan, arena_strdup(copier->plan->arena, copy.to), FS_NO_FOLLOW, &copy.wanted);
    return fs_is_folder(source) && copier->copying->mirror ? remove_strangers(copier, source, &present, scratch, err)
                                                           : 0;
}

static int leave_entry(void *context, const struct fs_place *source, const char *relative, struct err *err)
{
    struct copier *copier = context;
    if (!fs_is_folder(source) || !copier->fresh)
        return 0;
    plan_step(copier->plan, finish_folder_step, kept(copier, source, relative));
    if (text_equal(copier->fresh, relative))
        copier->fresh = NULL;
    return 0;
}

int places_are_apart(const struct fs_place *source, const struct fs_place *destination, const char *op, struct err *err)
{
    if (fs_need_existing(source, op, err) < 0)
        return -1;
    if (text_equal(source->real, destination->real))
        return err_set(err, "Cannot %s %s onto itself", op, source->path);
    if (path_below(source->real, destination->real) || path_below(destination->real, source->real))
        return err_set(err, "Cannot %s %s to %s: one lies inside the other", op, source->path, destination->path);
    return 0;
}

int places_allow_move(struct arena *arena, const struct fs_place *source, const struct fs_place *destination,
                      struct err *err)
{
    if (places_are_apart(source, destination, "move", err) < 0 || fs_check_expendable(arena, source, "move", err) < 0)
        return -1;
    return fs_check_expendable(arena, destination, "replace", err);
}

static int plan_differences(struct plan *plan, const struct copying *copying, struct err *err)
{
    FS_PLACE(source);
    FS_PLACE(destination);
    if (fs_locate(plan->arena, copying->from, FS_FOR_SOURCE | (copying->exact ? FS_NO_FOLLOW : 0), &source, err) < 0 ||
        fs_locate(plan->arena, copying->to, copying->mirror ? FS_NO_FOLLOW : FS_FOLLOW, &destination, err) < 0 ||
        places_are_apart(&source, &destination, "copy", err) < 0 ||
        (copying->mirror && fs_check_expendable(plan->arena, &destination, "replace", err) < 0))
        return -1;
    struct copier copier = { plan, copying, source.real, destination.real, NULL };
    struct fs_visitor visitor = { copy_entry, leave_entry, &copier };
    if (copy_entry(&copier, &source, "", err) < 0 ||
        (fs_is_folder(&source) && fs_walk(plan->arena, &source, &visitor, err) < 0))
        return -1;
    return leave_entry(&copier, &source, "", err);
}

struct copy_work {
    struct plan *steps;
    const char *fresh; /* the destination, when there was nothing */
};

/* Half a tree would pass for a whole one in the next run. */
static int run_copy(struct host *host, const struct copy_work *work, struct err *err)
{
    for (struct step *step = work->steps->first; step; step = step->next) {
        if (step->action(host, step, err) == 0)
            continue;
        if (work->fresh && step != work->steps->first)
            host_remove_tree(host, work->fresh, &(struct err){ .arena = host->arena });
        return -1;
    }
    return 0;
}

static int prepare_copy(struct job *job, struct arena *arena, const struct copying *copying, struct copy_work *ret,
                        struct err *err)
{
    struct stat status;
    ret->steps = plan_new(job, arena, NULL);
    ret->fresh = !fs_peek(copying->to, FS_NO_FOLLOW, &status) && errno == ENOENT ? copying->to : NULL;
    return plan_differences(ret->steps, copying, err);
}

static int copy_step(struct host *host, struct step *step, struct err *err)
{
    return run_copy(host, step->data, err);
}

int plan_copy(struct plan *plan, const struct copying *copying, struct err *err)
{
    struct copy_work *work = ARENA_NEW(plan->arena, struct copy_work);
    if (prepare_copy(plan->job, plan->arena, copying, work, err) < 0)
        return -1;
    if (work->steps->first)
        plan_step(plan, copy_step, work);
    return 0;
}

int host_copy(struct host *host, const struct copying *copying, struct err *err)
{
    struct copy_work work;
    return prepare_copy(host->job, host->arena, copying, &work, err) < 0 ? -1 : run_copy(host, &work, err);
}

/* pmxcfs moves no folder that holds anything. */
static bool cannot_rename(const struct err *err)
{
    return err->errnum == EXDEV || err->errnum == ENOSYS || err->errnum == EOPNOTSUPP || err->errnum == ENOTEMPTY;
}

static int move_by_copying(struct host *host, const char *from, const char *to, struct err *err)
{
    err_clear(err);
    struct copying copying = { .from = from, .to = to, .exact = true, .mirror = true };
    return host_copy(host, &copying, err) < 0 ? -1 : host_remove_tree(host, from, err);
}

/* What was at `to` steps aside, and goes only when the move has succeeded. */
static int move_over(struct host *host, const char *from, const char *to, const char *aside, bool may_copy,
                     struct err *err)
{
    if (host_rename(host, to, aside, err) < 0)
        return may_copy && cannot_rename(err) ? move_by_copying(host, from, to, err) : -1;
    if (host_move(host, from, to, may_copy, err) == 0)
        return host_remove_tree(host, aside, err);
    if (host_rename(host, aside, to, &(struct err){ .arena = host->arena }) < 0)
        err->text = arena_printf(err->arena, "%s; what was at %s is now at %s", err->text, to, aside);
    return -1;
}

int host_move(struct host *host, const char *from, const char *to, bool may_copy, struct err *err)
{
    FS_PLACE(source);
    FS_PLACE(destination);
    if (fs_locate(host->arena, from, FS_NO_FOLLOW, &source, err) < 0 ||
        fs_locate(host->arena, to, FS_NO_FOLLOW, &destination, err) < 0 ||
        places_allow_move(host->arena, &source, &destination, err) < 0 ||
        fs_need_folder(&destination, "move onto", err) < 0)
        return -1;
    /* Between two names of one file, rename does nothing. */
    if (destination.exists && fs_is_file(&source) && source.status.st_nlink > 1 &&
        fs_same_file(&source.status, &destination.status))
        return host_remove(host, from, err);
    if (destination.exists && (fs_is_folder(&source) || fs_is_folder(&destination))) {
        const char *folder = path_dirname(host->arena, destination.real);
        return move_over(host, from, to, path_join(host->arena, folder, fs_temporary_name(host->arena)), may_copy, err);
    }
    if (host_rename(host, from, to, err) == 0)
        return 0;
    return may_copy && cannot_rename(err) ? move_by_copying(host, from, to, err) : -1;
}

struct moving {
    const char *from, *to;
    bool may_copy;
};

static int move_step(struct host *host, struct step *step, struct err *err)
{
    const struct moving *moving = step->data;
    return host_move(host, moving->from, moving->to, moving->may_copy, err);
}

struct step *plan_move(struct plan *plan, const char *from, const char *to, bool may_copy)
{
    struct moving *moving = ARENA_NEW(plan->arena, struct moving);
    *moving = (struct moving){ from, to, may_copy };
    return plan_step(plan, move_step, moving);
}
