/* Making a home folder from the skeleton, and undoing a new or a moved one. */
#include "states/modules/user/home.h"

#include <fcntl.h>
#include <limits.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/facts/accounts.h"
#include "states/host/write.h"
#include "states/kit/tool.h"

/* The last value of a key in a file of "KEY value" or "KEY=value", or NULL. The tools too go on without the file. */
static const char *setting(struct arena *arena, const char *path, const char *key)
{
    struct value *content;
    struct err unreadable = { .arena = arena };
    if (fs_read_file(arena, path, FS_READ_MAX, &content, &unreadable) < 0)
        return NULL;
    const char *found = NULL;
    const struct value *lines = text_lines(arena, content->text, content->length);
    LIST_EACH (line, lines) {
        const char *rest = text_after(text_strip(arena, line->text), key);
        if (rest && *rest && strchr(" \t=", *rest))
            found = text_replace(arena, text_strip(arena, rest + 1), "\"", "");
    }
    return found;
}

const char *useradd_default(struct arena *arena, const char *key, const char *fallback)
{
    const char *value = setting(arena, "/etc/default/useradd", key);
    return text_is_empty(value) ? fallback : value;
}

static const char *skeleton(struct arena *arena)
{
    return useradd_default(arena, "SKEL", "/etc/skel");
}

static mode_t login_mode(struct arena *arena, const char *key, mode_t fallback)
{
    const char *text = setting(arena, "/etc/login.defs", key);
    int64_t number;
    if (!text || !text_to_int(text, *text == '0' ? 8 : 10, &number))
        return fallback;
    return (mode_t)number & FS_MODE_BITS;
}

struct skeleton_walk {
    struct arena *arena;
    struct host *host; /* for copying */
    struct plan *plan; /* for comparing */
    size_t others;     /* the entries so far that are no copies */
    const struct value *user;
    const char *skeleton;
    const char *home;
};

static const char *link_target(struct arena *arena, int folder, const char *name)
{
    char target[PATH_MAX];
    ssize_t length = readlinkat(folder, name, target, sizeof target);
    return arena_copy(arena, target, length > 0 ? (size_t)length : 0);
}

/* useradd points a link into the skeleton at the copy. */
static const char *target_in_home(const struct skeleton_walk *walk, const char *target)
{
    const char *below = *target == '/' ? path_below(target, walk->skeleton) : NULL;
    return below ? path_join(walk->arena, walk->home, below) : target;
}

static int open_entry(const struct fs_place *place, struct err *err)
{
    int fd = openat(place->folder, place->name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    return fd < 0 ? err_sys(err, errno, "open", place->path) : fd;
}

static int copy_entry(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    const struct skeleton_walk *walk = context;
    struct host *host = walk->host;
    const char *path = path_join(host->arena, walk->home, relative);
    mode_t mode = place->status.st_mode;
    struct fs_attributes own = user_attributes(walk->user, mode & FS_MODE_BITS);
    if (S_ISDIR(mode))
        return host_make_folders_as(host, path, &own, err);
    if (S_ISLNK(mode)) {
        const char *target = target_in_home(walk, link_target(host->arena, place->folder, place->name));
        return host_make_symlink(host, path, target, &own, err);
    }
    if (!S_ISREG(mode))
        return host_make_node(host, path, mode & S_IFMT, place->status.st_rdev, &own, err);
    AUTO_CLOSE int fd = open_entry(place, err);
    if (fd < 0)
        return -1;
    struct fs_content content = fs_content_file(fd, place->path);
    return host_write_content(host, path, FS_NO_FOLLOW, &content, &own, err);
}

static int fill_home(struct host *host, const struct value *user, const char *home, struct err *err)
{
    struct arena *arena = host->arena;
    struct skeleton_walk walk = {
        .arena = arena, .host = host, .user = user, .skeleton = skeleton(arena), .home = home
    };
    FS_PLACE(top);
    if (fs_locate(arena, walk.skeleton, FS_FOLLOW, &top, err) < 0)
        return -1;
    if (top.exists && fs_walk(arena, &top, &(struct fs_visitor){ .enter = copy_entry, .context = &walk }, err) < 0)
        return -1;
    mode_t mode = login_mode(arena, "HOME_MODE", 0777 & ~login_mode(arena, "UMASK", 022));
    struct fs_attributes own = user_attributes(user, mode);
    return host_set_attributes(host, home, FS_NO_FOLLOW, &own, err);
}

int home_create(struct host *host, const struct value *user, const char *home, struct err *err)
{
    home = path_normal(host->arena, home);
    /* The user gets in only once it is filled. */
    const struct fs_attributes open = { .has_mode = true, .mode = 0755 };
    const struct fs_attributes closed = { .has_mode = true, .mode = 0700 };
    if (host_make_folders_as(host, path_dirname(host->arena, home), &open, err) < 0 ||
        host_make_folders_as(host, home, &closed, err) < 0)
        return -1;
    if (fill_home(host, user, home, err) == 0)
        return 0;
    /* The next run would take half a home for a whole one. */
    struct err also = { .arena = host->arena };
    if (host_remove_tree(host, home, &also) < 0)
        return err_note(err, "%s is incomplete", home);
    return -1;
}

static int read_home(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                     struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(arena, thing->name, FS_NO_FOLLOW, &place, err) < 0)
        return -1;
    *ret = place.exists ? value_bool(true) : value_null();
    return 0;
}

/* Returns 1 if it is what useradd made of the skeleton's entry, else 0, or -1. */
static int is_copy(const struct skeleton_walk *walk, const struct fs_place *place, const char *relative,
                   struct err *err)
{
    struct arena *arena = walk->arena;
    FS_PLACE(original);
    if (fs_locate(arena, path_join(arena, walk->skeleton, relative), FS_NO_FOLLOW, &original, err) < 0)
        return -1;
    if (!original.exists || (original.status.st_mode & S_IFMT) != (place->status.st_mode & S_IFMT))
        return 0;
    if (S_ISLNK(place->status.st_mode))
        return text_equal(target_in_home(walk, link_target(arena, original.folder, original.name)),
                          link_target(arena, place->folder, place->name));
    if (!S_ISREG(place->status.st_mode))
        return 1;
    AUTO_CLOSE int original_fd = open_entry(&original, err);
    AUTO_CLOSE int fd = open_entry(place, err);
    struct fs_content content = fs_content_file(original_fd, original.path);
    bool is_equal;
    if (original_fd < 0 || fd < 0 || fs_content_equal(&content, fd, place->path, &is_equal, err) < 0)
        return -1;
    return is_equal;
}

/* Enough to tell that a home is in use, without comparing all of a large one. */
#define OTHER_ENTRIES_MAX 10000

static int note_other_entry(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    struct skeleton_walk *walk = context;
    if (walk->others >= OTHER_ENTRIES_MAX)
        return 0;
    int status = is_copy(walk, place, relative, err);
    if (status != 0)
        return status < 0 ? -1 : 0;
    walk->others++;
    plan_manages(walk->plan, &file_kind, path_join(walk->arena, walk->home, relative), NULL);
    return 0;
}

static int remove_home_step(struct host *host, struct step *step, struct err *err)
{
    return host_remove_tree(host, step->data, err);
}

/* It goes only if it holds nothing but copies of the skeleton. Otherwise undo reports it as kept, for those files. */
static int restore_home(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    if (!value_is_none(restoration->earlier))
        return err_set(err, "the folder is gone, and its content was not saved");
    struct arena *arena = plan->arena;
    const char *home = restoration->thing.name;
    struct skeleton_walk walk = { .arena = arena, .plan = plan, .skeleton = skeleton(arena), .home = home };
    FS_PLACE(top);
    if (fs_locate(arena, home, FS_NO_FOLLOW, &top, err) < 0)
        return -1;
    if (!top.exists)
        return 0;
    if (!S_ISDIR(top.status.st_mode))
        return err_set(err, "it is no longer a folder");
    if (fs_walk(arena, &top, &(struct fs_visitor){ .enter = note_other_entry, .context = &walk }, err) < 0)
        return -1;
    if (walk.others == 0)
        plan_step(plan, effect_on_file(arena, home, FS_NO_FOLLOW, GATE_TREE), remove_home_step, home);
    return 0;
}

const struct kind home_kind = {
    .name = "home", .inverse = INVERSE_RESTORE, .read = read_home, .restore = restore_home
};
REGISTER_KIND(home_kind);

struct effect *home_move_effect(struct arena *arena, const char *from, const char *to)
{
    struct effect *effect =
        effect_new(arena, &home_move_kind, from, value_string(arena, from), value_string(arena, to));
    effect->thing.where = dict_new(arena);
    dict_set_string(effect->thing.where, "to", to);
    return effect_writes(effect_writes(effect, from), to);
}

/* Null unless exactly one of the two exists. */
static int read_home_place(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                           struct err *err)
{
    const char *to = dict_text(thing->where, "to", "");
    FS_PLACE(old);
    FS_PLACE(new);
    if (fs_locate(arena, thing->name, FS_NO_FOLLOW, &old, err) < 0 || fs_locate(arena, to, FS_NO_FOLLOW, &new, err) < 0)
        return -1;
    if (old.exists == new.exists)
        *ret = value_null();
    else
        *ret = value_string(arena, old.exists ? thing->name : to);
    return 0;
}

/* mv, like usermod, also moves between filesystems. */
static int restore_home_place(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    const char *now = value_text(restoration->now);
    const char *earlier = value_text(restoration->earlier);
    if (!now || !earlier)
        return err_set(err, "the folder is in both places, or in neither");
    struct value *argv = WORDS(plan->arena, "mv", "-T", "--", now, earlier);
    plan_tool(plan, home_move_effect(plan->arena, now, earlier), argv, NULL);
    return 0;
}

const struct kind home_move_kind = {
    .name = "home_move",
    .inverse = INVERSE_RESTORE,
    .read = read_home_place,
    .restore = restore_home_place,
};
REGISTER_KIND(home_move_kind);
