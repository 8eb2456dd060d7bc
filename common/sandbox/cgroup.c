/* Making, joining and removing the control group that limits a command. */
#include "common/sandbox/cgroup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"

#define TOP "/sys/fs/cgroup"
#define SMALL_FILE_MAX ((size_t)64 << 10)

static const char *read_or_empty(struct arena *arena, const char *path)
{
    struct err ignored = { .arena = arena };
    struct value *content;
    if (fs_read_file(arena, path, SMALL_FILE_MAX, &content, &ignored) < 0)
        return "";
    return content->text;
}

static bool set_number(struct arena *arena, const char *group, const char *name, uint64_t number)
{
    AUTO_CLOSE int fd = open(path_join(arena, group, name), O_WRONLY | O_CLOEXEC);
    const char *text = arena_printf(arena, "%" PRIu64, number);
    return fd >= 0 && write(fd, text, strlen(text)) > 0;
}

/* Our own group in the hierarchy at `top`, whose line in /proc/self/cgroup has `controllers`. */
static const char *own_group(struct arena *arena, const char *top, const char *controllers)
{
    const struct value *lines = text_split(arena, read_or_empty(arena, "/proc/self/cgroup"), "\n");
    const char *wanted = arena_printf(arena, ":%s:", controllers);
    LIST_EACH (line, lines) {
        const char *path = text_after(line->text + strcspn(line->text, ":"), wanted);
        if (path)
            return path_normal(arena, arena_printf(arena, "%s/%s", top, path));
    }
    return top;
}

static const char *make_below(struct arena *arena, const char *parent)
{
    char *path = NULL;
    if (path_below(parent, TOP))
        path = arena_printf(arena, "%s/pinch-sandbox-XXXXXX", parent);
    if (path && mkdtemp(path) && chmod(path, 0755) == 0)
        return path;
    return NULL;
}

/* A group that holds processes cannot hand controllers down, so ours seldom does: take the nearest that does. */
static const char *make_unified(struct arena *arena, const struct sandbox *sandbox)
{
    for (const char *at = own_group(arena, TOP, ""); path_below(at, TOP); at = path_dirname(arena, at)) {
        const struct value *offered =
            text_words(arena, read_or_empty(arena, path_join(arena, at, "cgroup.subtree_control")));
        if ((!sandbox->memory || list_contains_text(offered, "memory")) &&
            (!sandbox->pids || list_contains_text(offered, "pids"))) {
            if (access(path_join(arena, at, "cgroup.procs"), W_OK) != 0)
                return NULL;
            return make_below(arena, at);
        }
    }
    return NULL;
}

static bool is_filesystem(const char *path, unsigned long magic)
{
    struct statfs filesystem;
    return statfs(path, &filesystem) == 0 && (unsigned long)filesystem.f_type == magic;
}

struct cgroup cgroup_make(struct arena *arena, const struct sandbox *sandbox)
{
    struct cgroup cgroup = { 0 };
    bool unified = (sandbox->memory || sandbox->pids) && is_filesystem(TOP, CGROUP2_SUPER_MAGIC);
    /* Version 1 serves for processes only, because no rlimit counts root's. */
    if (unified)
        cgroup.path = make_unified(arena, sandbox);
    else if (sandbox->pids && is_filesystem(TOP "/pids", CGROUP_SUPER_MAGIC))
        cgroup.path = make_below(arena, own_group(arena, TOP "/pids", "pids"));
    if (!cgroup.path)
        return cgroup;
    cgroup.limits_pids = sandbox->pids && set_number(arena, cgroup.path, "pids.max", sandbox->pids);
    cgroup.limits_memory = unified && sandbox->memory && set_number(arena, cgroup.path, "memory.max", sandbox->memory);
    if (cgroup.limits_memory)
        set_number(arena, cgroup.path, "memory.swap.max", 0);
    return cgroup;
}

int cgroup_join(struct arena *arena, const struct cgroup *cgroup, struct err *err)
{
    if (cgroup->path && !set_number(arena, cgroup->path, "cgroup.procs", 0))
        return err_sys(err, errno, "join the control group", cgroup->path);
    return 0;
}

void cgroup_remove(const struct cgroup *cgroup)
{
    if (cgroup->path)
        rmdir(cgroup->path);
}
