/* Which files may change. A protected path is known by its name and by its inodes, so no alias leads around it. */
#include <fcntl.h>
#include <glob.h>
#include <limits.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "common/fs/stall.h"
#include "common/text/glob.h"
#include "states/host/policy/rules.h"

struct guard {
    struct guard *next;
    const char *rule;      /* as a refusal names it */
    const char *real;      /* without links; for a pattern, the folder before its first wildcard */
    const char *pattern;   /* or NULL */
    const char *exception; /* a folder in it that may change, or NULL */
    bool exists;
    bool is_own;
    struct stat status;
    struct value *way; /* the folders and links that lead to it: replacing one would put another file in its place */
};

struct guards {
    bool ready;
    struct guard *first;
};

/* Resolves `path` from the folder `at`, noting each entry that it passes. */
static const char *follow(struct arena *arena, const char *at, const char *path, struct value *way, unsigned *links)
{
    const struct value *names = text_split(arena, path, "/");
    if (*path == '/')
        at = "/";
    LIST_EACH (name, names) {
        const char *entry = path_normal(arena, path_join(arena, at, name->text));
        char target[PATH_MAX];
        FS_WORKING_ON(entry);
        ssize_t length = readlink(entry, target, sizeof target);
        if (!list_contains_text(way, entry))
            list_add_string(way, entry);
        bool is_link = length > 0 && ++*links <= FS_LINKS_MAX;
        at = is_link ? follow(arena, at, arena_copy(arena, target, (size_t)length), way, links) : entry;
    }
    return at;
}

static struct guard *add_guard(struct arena *arena, struct guards *guards, const char *path, const char *rule)
{
    struct guard *guard = ARENA_NEW(arena, struct guard);
    unsigned links = 0;
    guard->rule = rule;
    guard->way = list_new(arena);
    guard->real = follow(arena, "/", path, guard->way, &links);
    guard->exists = fs_peek(guard->real, FS_FOLLOW, &guard->status);
    guard->next = guards->first;
    guards->first = guard;
    return guard;
}

/* The pattern covers what is made later, and a guard for each match covers that one's aliases. */
static void add_pattern(struct arena *arena, struct guards *guards, const char *pattern, const char *rule)
{
    const char *folder = path_dirname(arena, arena_copy(arena, pattern, strcspn(pattern, "*?[")));
    struct guard *guard = add_guard(arena, guards, folder, rule);
    guard->pattern = path_join(arena, guard->real, path_below(pattern, folder));
    FS_WORKING_ON(pattern);
    glob_t found = { 0 };
    if (glob(pattern, GLOB_NOESCAPE, NULL, &found) == 0) {
        for (size_t index = 0; index < found.gl_pathc; index++)
            add_guard(arena, guards, found.gl_pathv[index], rule);
    }
    globfree(&found);
}

static const struct guard *job_guards(struct job *job)
{
    const struct rules *rules = policy_rules();
    struct guards *guards = JOB_CACHE(job, struct guards);
    if (guards->ready || !rules->path)
        return guards->first;
    guards->ready = true;
    LIST_EACH (path, rules->protected_paths) {
        const char *rule = arena_printf(job->arena, "protect_paths: %s", path->text);
        if (glob_has_wildcards(path->text))
            add_pattern(job->arena, guards, path_normal(job->arena, path->text), rule);
        else
            add_guard(job->arena, guards, path->text, rule);
    }
    LIST_EACH (path, rules->present ? rules->own_files : NULL) {
        struct guard *guard = add_guard(job->arena, guards, path->text, "pinch's own files");
        guard->is_own = true;
        if (!guard->exists)
            guard->way = NULL;
        guard->exception = path_join(job->arena, guard->real, "file_backup");
    }
    struct guard *itself = add_guard(job->arena, guards, rules->path, "no job may change the policy");
    /* A host without a policy has nothing to lose with its configuration folder. */
    if (!rules->present)
        itself->way = NULL;
    return guards->first;
}

static bool covers(struct arena *arena, const struct guard *guard, const char *real)
{
    if (guard->exception && path_below(real, guard->exception))
        return false;
    if (!guard->pattern)
        return path_below(real, guard->real);
    return glob_match(guard->pattern, real) || glob_match(arena_printf(arena, "%s/*", guard->pattern), real);
}

/* The place's path as seen from the guard, where a bind mount or /proc leads to the same folder by another name. */
static const char *alias_of(struct arena *arena, const struct fs_place *place, const char *folder)
{
    struct stat wanted;
    struct stat status;
    struct stat below = { 0 };
    if (!fs_peek(folder, FS_FOLLOW, &wanted))
        return NULL;
    if (place->exists && fs_same_file(&place->status, &wanted))
        return folder;
    if (place->blocked)
        return NULL;
    FS_WORKING_ON(place->real);
    const char *at = path_dirname(arena, place->real);
    for (const char *up = "."; fstatat(place->folder, up, &status, 0) == 0 && !fs_same_file(&status, &below);) {
        if (fs_same_file(&status, &wanted))
            return path_join(arena, folder, path_below(place->real, at));
        below = status;
        up = path_join(arena, up, "..");
        at = path_dirname(arena, at);
    }
    return NULL;
}

static int stop_at_same_file(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    if (fs_same_file(&place->status, context))
        return err_set_kind(err, ERR_DENIED, "the same file");
    return 0;
}

/* A folder that cannot be searched counts as holding the link. */
static bool holds_hard_link(struct arena *arena, const struct guard *guard, const struct fs_place *place)
{
    if (guard->pattern || guard->is_own || !guard->exists || !S_ISDIR(guard->status.st_mode) || !fs_is_file(place) ||
        place->status.st_nlink < 2)
        return false;
    FS_PLACE(top);
    struct err ignored = { .arena = arena };
    struct stat wanted = place->status;
    struct fs_visitor visitor = { .enter = stop_at_same_file, .context = &wanted };
    return fs_locate(arena, guard->real, FS_FOLLOW, &top, &ignored) < 0 || fs_walk(arena, &top, &visitor, &ignored) < 0;
}

static bool forbids_path(struct arena *arena, const struct guard *guard, const char *real, enum gate_scope scope)
{
    if (covers(arena, guard, real))
        return true;
    /* A folder that is moved in could bring along what the pattern matches. */
    if (scope == GATE_TREE && guard->pattern && path_below(real, guard->real)) {
        for (const char *part = guard->pattern; path_below(part, guard->real); part = path_dirname(arena, part)) {
            if (glob_match(part, real))
                return true;
            if (text_equal(part, "/"))
                break;
        }
    }
    return scope != GATE_ATTRIBUTES && list_contains_text(guard->way, real);
}

static bool forbids(struct arena *arena, const struct guard *guard, const struct fs_place *place, enum gate_scope scope)
{
    if (forbids_path(arena, guard, place->real, scope) || holds_hard_link(arena, guard, place))
        return true;
    LIST_EACH (folder, guard->way) {
        const char *alias = alias_of(arena, place, folder->text);
        if (alias && forbids_path(arena, guard, alias, scope))
            return true;
    }
    return false;
}

int policy_check_place(struct job *job, struct arena *arena, const struct fs_place *place, enum gate_scope scope,
                       struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    for (const struct guard *guard = job_guards(job); guard; guard = guard->next) {
        if (forbids(scratch, guard, place, scope))
            return policy_refuse(err, "protects %s (%s)", place->path, guard->rule);
    }
    return 0;
}

static int check_name(struct job *job, struct arena *arena, const char *path, enum gate_scope scope, struct err *err)
{
    unsigned links = 0;
    const char *real = follow(arena, "/", path, list_new(arena), &links);
    for (const struct guard *guard = job_guards(job); guard; guard = guard->next) {
        if (forbids_path(arena, guard, real, scope))
            return policy_refuse(err, "protects %s (%s)", path, guard->rule);
    }
    return 0;
}

static int check_located(struct job *job, struct arena *arena, const char *path, unsigned flags, enum gate_scope scope,
                         struct err *err)
{
    /* A set-id tool such as crontab writes in a folder that pinch may not search. */
    struct stat status;
    if (*path == '/' && !fs_peek(path, FS_NO_FOLLOW, &status) && errno == EACCES)
        return check_name(job, arena, path, scope, err);
    FS_PLACE(place);
    if (fs_locate(arena, path, flags, &place, err) < 0)
        return -1;
    return policy_check_place(job, arena, &place, scope, err);
}

int policy_check_path(struct job *job, struct arena *arena, const char *path, enum gate_scope scope, struct err *err)
{
    /* A tool may replace a link, or write through it. */
    if (check_located(job, arena, path, FS_NO_FOLLOW, scope, err) < 0)
        return -1;
    return check_located(job, arena, path, FS_FOLLOW, scope, err);
}

int policy_check_effect(struct job *job, struct arena *arena, const struct effect *effect, struct err *err)
{
    for (const struct effect_path *at = effect->paths; at; at = at->next) {
        if (at->links != EFFECT_LINK_TARGET && check_located(job, arena, at->path, FS_NO_FOLLOW, at->scope, err) < 0)
            return -1;
        if (at->links != EFFECT_LINK_ITSELF && check_located(job, arena, at->path, FS_FOLLOW, at->scope, err) < 0)
            return -1;
    }
    return 0;
}

struct value *policy_protected_paths(struct job *job, struct arena *arena)
{
    struct value *paths = list_new(arena);
    for (const struct guard *guard = job_guards(job); guard; guard = guard->next) {
        if (!guard->is_own && !guard->pattern && fs_access(guard->real, F_OK) == 0)
            list_add_string(paths, guard->real);
    }
    return paths;
}

static bool is_writable(const struct sandbox *sandbox, const char *real)
{
    LIST_EACH (path, sandbox->write) {
        if (path_below(real, path->text))
            return true;
    }
    return false;
}

static void pin_way(const struct sandbox *sandbox, const struct value *way, struct value *pinned)
{
    struct stat status;
    LIST_EACH (entry, way) {
        if (is_writable(sandbox, entry->text) && fs_peek(entry->text, FS_NO_FOLLOW, &status) &&
            !list_contains(pinned, entry))
            list_add_string(pinned, entry->text);
    }
}

int policy_guard_sandbox(struct job *job, struct arena *arena, struct sandbox *sandbox, struct err *err)
{
    struct value *hidden = list_new(arena);
    struct value *read_only = list_new(arena);
    struct value *pinned = list_new(arena);
    LIST_EACH (secret, policy_rules()->secrets) {
        unsigned links = 0;
        struct value *way = list_new(arena);
        list_add_string(hidden, follow(arena, "/", secret->text, way, &links));
        pin_way(sandbox, way, pinned);
    }
    for (const struct guard *guard = policy_file() ? job_guards(job) : NULL; guard; guard = guard->next) {
        if (guard->is_own && !guard->exists)
            continue;
        LIST_EACH (path, sandbox->write) {
            if (covers(arena, guard, path->text))
                return policy_refuse(err, "protects %s, which the sandbox would open (%s)", path->text, guard->rule);
            if (path_below(path->text, guard->real))
                list_add_string(read_only, path->text);
        }
        if (is_writable(sandbox, guard->real) && fs_access(guard->real, F_OK) < 0)
            return policy_refuse(err, "protects %s, which does not exist and which the sandbox could create (%s)",
                                 guard->real, guard->rule);
        if (is_writable(sandbox, guard->real))
            list_add_string(read_only, guard->real);
        pin_way(sandbox, guard->way, pinned);
    }
    sandbox->hidden = hidden;
    sandbox->read_only = read_only;
    sandbox->pinned = pinned;
    return 0;
}
