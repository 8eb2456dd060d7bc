/* What git.latest asks of the remote and of the clone. */
#include "common/base/text.h"
#include "states/modules/git/latest.h"

static const char *reference(const struct latest *work, const char *kind, const char *name, const char *suffix)
{
    return dict_text(work->references, arena_printf(work->git.arena, "refs/%s/%s%s", kind, name, suffix), NULL);
}

static int resolve(struct latest *work)
{
    const struct latest_args *args = work->args;
    struct arena *arena = work->git.arena;
    const char *rev = args->rev;
    const char *label = rev;
    if (text_equal(rev, "HEAD")) {
        work->commit = dict_text(work->references, "HEAD", NULL);
        label = "remote HEAD";
    } else if ((work->commit = reference(work, "heads", rev, ""))) {
        label = work->upstream = arena_printf(arena, "%s/%s", args->remote, rev);
    } else if ((work->commit = reference(work, "tags", rev, "^{}")) ||
               (work->commit = reference(work, "tags", rev, ""))) {
        work->is_tag = true;
    } else if (!rev[strspn(rev, "0123456789abcdefABCDEF")]) {
        work->commit = text_lower(arena, rev);
        label = NULL;
    } else {
        return err_set(work->git.err, "No revision matching '%s' exists in the remote repository", rev);
    }
    if (work->commit && label)
        work->place = arena_printf(arena, "%s (%.7s)", label, work->commit);
    else if (work->commit)
        work->place = arena_printf(arena, "%.7s", work->commit);
    if (args->depth && !work->upstream && !work->is_tag)
        return err_set(work->git.err, "When 'depth' is used, 'rev' must be set to the name of a branch or tag on the "
                                      "remote repository");
    return 0;
}

int latest_inspect_remote(struct latest *work)
{
    struct git *git = &work->git;
    if (git_ask_references(git, GIT_WORDS(git, "ls-remote", git->url), &work->references) < 0)
        return err_note(git->err, "Failed to check remote refs");
    if (work->args->bare)
        return 0;
    return resolve(work);
}

static void compare_tags(struct latest *work, const struct value *local)
{
    work->new_tags = list_new(work->git.arena);
    work->stale_tags = list_new(work->git.arena);
    /* A shallow clone or a narrow refspec leaves tags out on purpose. */
    bool fetches_all = work->args->fetch_tags && !work->args->depth && text_equal(work->args->refspec_tag, "*");
    DICT_EACH (entry, work->references) {
        const char *tag = text_after(entry->key->text, "refs/tags/");
        if (fetches_all && tag && !text_ends_with(tag, "^{}") &&
            !value_is_text(dict_lookup(local, entry->key), entry->value->text))
            list_add_string(work->new_tags, tag);
    }
    if (!work->args->sync_tags || work->args->bare)
        return;
    DICT_EACH (entry, local) {
        if (!dict_lookup(work->references, entry->key))
            list_add_string(work->stale_tags, text_after(entry->key->text, "refs/tags/"));
    }
}

int latest_inspect_clone(struct latest *work)
{
    const struct latest_args *args = work->args;
    struct git *git = &work->git;
    struct value *tags;
    const struct value *tag_query = GIT_WORDS(git, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags");
    if (git_ask_references(git, tag_query, &tags) < 0)
        return -1;
    if (!args->bare && git_edited_files(git, &work->edited) < 0)
        return -1;
    compare_tags(work, tags);
    work->dirty = list_length(work->edited) > 0;
    work->head = git_commit(git, "HEAD");
    work->branch = git_branch(git);
    work->switches = args->branch && !text_equal(args->branch, work->branch);
    work->url = git_answer(git, GIT_WORDS(git, "config", arena_printf(git->arena, "remote.%s.url", args->remote)));
    const char *upstream = arena_printf(git->arena, "%s@{upstream}", args->branch ? args->branch : "");
    work->tracked = git_answer(git, GIT_WORDS(git, "rev-parse", "--abbrev-ref", upstream));
    return 0;
}

bool latest_is_at_commit(const struct latest *work)
{
    if (!work->head || !work->commit)
        return work->head == work->commit;
    return text_starts_with(work->head, work->commit);
}

bool latest_needs_fetch(const struct latest *work)
{
    const struct git *git = &work->git;
    if (!work->commit)
        return false;
    if (!text_equal(work->url, git->url))
        return true;
    if (work->upstream)
        return !text_equal(git_commit(git, arena_printf(git->arena, "refs/remotes/%s", work->upstream)), work->commit);
    if (work->is_tag)
        return !text_equal(git_commit(git, arena_printf(git->arena, "refs/tags/%s", work->args->rev)), work->commit);
    return !git_commit(git, work->commit);
}

const char *latest_base(const struct latest *work)
{
    const struct git *git = &work->git;
    if (!work->switches)
        return work->head;
    return git_commit(git, arena_printf(git->arena, "refs/heads/%s", work->args->branch));
}

bool latest_can_fast_forward(const struct latest *work)
{
    const char *base = latest_base(work);
    return !base || git_answer(&work->git, GIT_WORDS(&work->git, "merge-base", "--is-ancestor", base, work->commit));
}

int latest_check_update(const struct latest *work)
{
    const struct latest_args *args = work->args;
    struct arena *arena = work->git.arena;
    if (value_truthy(args->force_reset) || (!work->dirty && latest_can_fast_forward(work)))
        return 0;
    const char *after = "";
    if (work->switches)
        after = arena_printf(arena, " (after checking out local branch '%s')", args->branch);
    const char *advice = "";
    if (!args->branch && !text_equal(args->rev, "HEAD") && !text_equal(args->rev, work->branch))
        advice =
            arena_printf(arena,
                         " The desired rev (%s) differs from the name of the local branch (%s), if the desired rev "
                         "is a branch name then a forced update could possibly be avoided by setting the 'branch' "
                         "argument to '%s' instead.",
                         args->rev, work->branch ? work->branch : "HEAD", args->rev);
    if (work->dirty)
        return err_set(work->git.err,
                       "Repository would be updated from %.7s to %.7s%s, but there are uncommitted changes. Set "
                       "'force_reset' to True (or 'remote-changes') to force this update and discard these changes.%s",
                       git_or_none(work->head), work->commit, after, advice);
    return err_set(work->git.err,
                   "Repository would be updated to %.7s%s, but this is not a fast-forward merge. Set 'force_reset' to "
                   "True to force this update.%s",
                   work->commit, after, advice);
}

const char *latest_tracking_change(const struct latest *work)
{
    if (text_equal(work->args->rev, "HEAD") || text_equal(work->tracked, work->upstream) ||
        (!work->branch && !work->args->branch))
        return NULL;
    if (!work->upstream)
        return "unset";
    return arena_printf(work->git.arena, "%s to %s", work->tracked ? "updated" : "set", work->upstream);
}
