/* A repository as a thing that undo takes back: its branches, tags, remotes and what is checked out. */
#include <pwd.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "common/fs/tree.h"
#include "states/host/undo_context.h"
#include "states/modules/git/config.h"

#define SETTINGS_PATTERN "^(remote\\..*\\.url|branch\\..*\\.(remote|merge))$"

struct repository {
    struct git git;
    struct git_access access;
    bool exists;
    bool is_bare;
    const struct value *now;
    const struct value *earlier;
};

/* git runs as the repository's owner, since it would run the owner's hooks. */
static int open_repository(struct repository *repository, struct job *job, struct arena *arena, const char *folder,
                           struct err *err)
{
    struct stat status;
    bool has_checkout = fs_peek(path_join(arena, folder, ".git"), FS_NO_FOLLOW, &status);
    repository->is_bare = !has_checkout && fs_peek_type(path_join(arena, folder, "objects"), S_IFDIR) &&
                          fs_peek(path_join(arena, folder, "HEAD"), FS_NO_FOLLOW, &status);
    repository->exists = has_checkout || repository->is_bare;
    if (repository->exists && status.st_uid != geteuid()) {
        const struct passwd *owner = getpwuid(status.st_uid);
        if (!owner)
            return err_set(err, "%s belongs to the uid %u, which has no account", folder, (unsigned)status.st_uid);
        repository->access.user = arena_strdup(arena, owner->pw_name);
    }
    if (git_open(&repository->git, job, arena, &repository->access, NULL, err) < 0)
        return -1;
    repository->git.folder = folder;
    return 0;
}

/* A URL with a password is stored as null, and undo leaves it alone. */
static int read_settings(const struct git *git, struct value *settings)
{
    const char *output;
    int status = git_try(git, GIT_WORDS(git, "config", "--local", "--get-regexp", SETTINGS_PATTERN), &output);
    if (status != 0)
        return status == 1 ? 0 : -1;
    const struct value *lines = text_lines(git->arena, output, strlen(output));
    LIST_EACH (line, lines) {
        const char *space = strchr(line->text, ' ');
        if (!space)
            continue;
        const char *key = arena_copy(git->arena, line->text, (size_t)(space - line->text));
        dict_set_string(settings, key, git_config_is_secret(git, space + 1) ? NULL : space + 1);
    }
    return 0;
}

static int read_repository(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                           struct err *err)
{
    struct repository repository = { 0 };
    if (open_repository(&repository, job, arena, thing->name, err) < 0)
        return -1;
    if (!repository.exists) {
        *ret = fs_peek_type(thing->name, S_IFDIR) ? value_bool(false) : value_null();
        return 0;
    }
    const struct git *git = &repository.git;
    struct value *references;
    const struct value *query =
        GIT_WORDS(git, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/stash");
    if (git_ask_references(git, query, &references) < 0)
        return -1;
    *ret = git_position(arena, git_commit(git, "HEAD"), git_branch(git));
    dict_set(*ret, "references", references);
    return read_settings(git, dict_child(*ret, "settings"));
}

/* While undo only checks, a file that the run wrote may yet be taken back, and so is not in the way. */
static bool is_local_work(const struct git *git, const char *name)
{
    const struct undo_context *context = undo_context(git->job);
    const char *path = path_normal(git->arena, path_join(git->arena, git->folder, name));
    /* The journal knows a file by its path without links. */
    FS_PLACE(place);
    if (fs_locate(git->arena, path, FS_NO_FOLLOW, &place, &(struct err){ .arena = git->arena }) < 0)
        return true;
    if (!place.exists)
        return false;
    if (context->is_checking && dict_get(context->changes, place.real))
        return false;
    return undo_is_after_run(context, &place.status) ||
           !(undo_may_clear(context, path) || undo_may_clear(context, place.real));
}

static int check_untouched(const struct repository *repository)
{
    const struct git *git = &repository->git;
    struct value *items;
    if (repository->is_bare)
        return 0;
    const struct value *query = GIT_WORDS(git, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
                                          "--ignored", "--ignore-submodules=none");
    if (git_ask_items(git, query, &items) < 0)
        return -1;
    LIST_EACH (item, items) {
        if (is_local_work(git, item->text + GIT_STATUS_WIDTH))
            return err_set(git->err, "the clone holds %s, which is not as git made it", item->text + GIT_STATUS_WIDTH);
    }
    return 0;
}

/* The clone's removal is not journaled, so a commit that no remote has would be lost. `made` may be NULL. */
static int check_has_no_own_commits(const struct repository *repository, const struct value *made)
{
    const struct git *git = &repository->git;
    const char *head = dict_text(repository->now, "commit", NULL);
    const char *first_head = dict_text(made, "commit", NULL);
    struct value *tips = list_new(git->arena);
    if (head && !text_equal(head, first_head))
        list_add_string(tips, head);
    DICT_EACH (reference, dict_get(repository->now, "references")) {
        if (!value_is_text(dict_lookup(dict_get(made, "references"), reference->key), reference->value->text))
            list_add(tips, reference->value);
    }
    if (tips->length == 0)
        return 0;
    struct value *query = GIT_WORDS(git, "rev-list", "--max-count=1");
    list_extend(query, tips);
    list_extend(query, WORDS(git->arena, "--not", "--remotes"));
    if (first_head)
        list_add_string(query, first_head);
    list_add_string(query, "--");
    const char *own;
    if (git_ask(git, query, &own) < 0)
        return -1;
    if (*own)
        return err_set(git->err, "the clone holds the commit %.7s, which may exist nowhere else: move it away", own);
    return 0;
}

static int remove_entry(struct arena *arena, const char *path, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(arena, path, FS_NO_FOLLOW, &place, err) < 0)
        return -1;
    return fs_remove_tree(arena, &place, err);
}

/* What git made goes past the journal, as it came. The policy has allowed the folder. */
static int remove_step(struct host *host, struct step *step, struct err *err)
{
    const struct repository *repository = step->data;
    const char *folder = repository->git.folder;
    struct value *names;
    if (fs_list_folder(host->arena, folder, &names, err) < 0)
        return -1;
    host->job->host_changes++;
    /* .git goes last, so that an undo that is cut short finds a repository again. */
    LIST_EACH (name, names) {
        if (!value_is_text(name, ".git") &&
            remove_entry(host->arena, path_join(host->arena, folder, name->text), err) < 0)
            return -1;
    }
    if (list_contains_text(names, ".git") && remove_entry(host->arena, path_join(host->arena, folder, ".git"), err) < 0)
        return -1;
    if (value_is_none(repository->earlier) && rmdir(folder) < 0)
        return err_sys(err, errno, "remove", folder);
    return 0;
}

static bool changes_files(const struct repository *repository)
{
    const char *earlier = dict_text(repository->earlier, "commit", NULL);
    return !repository->is_bare && earlier && !text_equal(earlier, dict_text(repository->now, "commit", NULL));
}

static int check_can_return(const struct repository *repository)
{
    const struct git *git = &repository->git;
    const char *commit = dict_text(repository->earlier, "commit", NULL);
    if (commit && !git_commit(git, commit))
        return err_set(git->err, "the repository no longer has the commit %s", commit);
    if (!commit && !repository->is_bare && dict_get(repository->now, "commit"))
        return err_set(git->err, "the repository had no commit to return to");
    if (!changes_files(repository))
        return 0;
    struct value *edited;
    struct value *differing;
    if (git_edited_files(git, &edited) < 0 ||
        git_ask_items(git, GIT_WORDS(git, "diff", "--name-only", "--no-renames", "-z", "HEAD", commit, "--"),
                      &differing) < 0)
        return -1;
    LIST_EACH (name, edited) {
        if (list_contains(differing, name) && is_local_work(git, name->text))
            return err_set(git->err, "returning to %.7s would overwrite the uncommitted changes to %s", commit,
                           name->text);
    }
    return 0;
}

static int restore_references(const struct repository *repository, struct host *host)
{
    const struct git *git = &repository->git;
    const struct value *now = dict_get(repository->now, "references");
    const struct value *earlier = dict_get(repository->earlier, "references");
    DICT_EACH (reference, now) {
        if (!dict_lookup(earlier, reference->key) && !value_is_text(reference->key, "refs/stash") &&
            git_run(git, host, GIT_WORDS(git, "update-ref", "-d", reference->key->text)) < 0)
            return -1;
    }
    DICT_EACH (reference, earlier) {
        if (!value_is_text(dict_lookup(now, reference->key), reference->value->text) &&
            !value_is_text(reference->key, "refs/stash") &&
            git_run(git, host, GIT_WORDS(git, "update-ref", reference->key->text, reference->value->text)) < 0)
            return -1;
    }
    return 0;
}

static struct value *settings_commands(const struct repository *repository)
{
    const struct git *git = &repository->git;
    const struct value *now = dict_get(repository->now, "settings");
    const struct value *earlier = dict_get(repository->earlier, "settings");
    struct value *commands = list_new(git->arena);
    DICT_EACH (setting, now) {
        if (!dict_lookup(earlier, setting->key))
            list_add(commands, GIT_WORDS(git, "config", "--local", "--unset-all", setting->key->text));
    }
    DICT_EACH (setting, earlier) {
        const char *value = value_text(setting->value);
        if (value && !value_is_text(dict_lookup(now, setting->key), value))
            list_add(commands, GIT_WORDS(git, "config", "--local", "--", setting->key->text, value));
    }
    return commands;
}

/* A checkout without force carries uncommitted changes along, and refuses to overwrite any. */
static int return_step(struct host *host, struct step *step, struct err *err)
{
    struct repository *repository = step->data;
    struct git *git = &repository->git;
    git->err = err;
    const char *commit = dict_text(repository->earlier, "commit", NULL);
    const char *branch = dict_text(repository->earlier, "branch", NULL);
    if (commit && !repository->is_bare &&
        git_run(git, host, GIT_WORDS(git, "checkout", "--quiet", "--no-overwrite-ignore", "--detach", commit, "--")) <
            0)
        return -1;
    if (restore_references(repository, host) < 0)
        return -1;
    if (branch &&
        git_run(git, host, GIT_WORDS(git, "symbolic-ref", "HEAD", arena_printf(git->arena, "refs/heads/%s", branch))) <
            0)
        return -1;
    const struct value *commands = settings_commands(repository);
    LIST_EACH (words, commands) {
        if (git_run(git, host, words) < 0)
            return -1;
    }
    if (!changes_files(repository) || !fs_peek_type(path_join(git->arena, git->folder, ".gitmodules"), S_IFREG))
        return 0;
    return git_run(git, host, GIT_WORDS(git, "submodule", "update", "--recursive", "--no-fetch"));
}

static bool is_back(const struct repository *repository)
{
    struct value *now = value_shallow_copy(repository->git.arena, repository->now);
    dict_set(now, "settings", dict_get(repository->earlier, "settings"));
    return value_equal(now, repository->earlier) && settings_commands(repository)->length == 0;
}

static int restore_repository(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct repository *repository = ARENA_NEW(plan->arena, struct repository);
    repository->now = restoration->now;
    repository->earlier = restoration->earlier;
    const char *folder = restoration->thing.name;
    if (open_repository(repository, plan->job, plan->arena, folder, err) < 0)
        return -1;
    struct effect *effect = git_effect(plan->arena, folder, NULL, NULL);
    if (!value_is(restoration->earlier, V_DICT)) {
        if (!repository->exists)
            return 0;
        if (check_untouched(repository) < 0 || check_has_no_own_commits(repository, restoration->made) < 0)
            return -1;
        effect->is_irreversible = true;
        plan_step(plan, effect, remove_step, repository);
        return 0;
    }
    if (!repository->exists)
        return err_set(err, "the repository is gone");
    if (is_back(repository))
        return 0;
    if (check_can_return(repository) < 0)
        return -1;
    plan_step(plan, effect, return_step, repository);
    return 0;
}

const struct kind git_kind = {
    .name = "git",
    .inverse = INVERSE_RESTORE,
    .read = read_repository,
    .restore = restore_repository,
};
REGISTER_KIND(git_kind);
