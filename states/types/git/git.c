#include "states/types/git/git.h"

#include <pwd.h>

#include "common/buf.h"
#include "common/environment.h"
#include "common/fs/path.h"
#include "common/net/http.h"
#include "common/shell.h"
#include "common/text.h"
#include "states/policy/policy.h"

const struct param git_access_params[] = {
    PARAM(git_access, user, P_STRING, .doc = "Who runs git."),
    PARAM(git_access, identity, P_LIST, .doc = "The paths of private SSH keys."),
    PARAM(git_access, https_user, P_STRING, .doc = "The user for an https URL."),
    PARAM(git_access, https_pass, P_STRING, .doc = "The password for an https URL."),
    PARAM_IGNORED(password, "Windows only"),
    PARAM_IGNORED(output_encoding, "git's output is taken as it is"),
};

static int use_identities(const struct git *git)
{
    struct buf command = { .arena = git->arena };
    buf_add_text(&command, "ssh -o BatchMode=yes -o StrictHostKeyChecking=accept-new");
    const struct value *paths = string_items(git->arena, git->access->identity);
    LIST_EACH (path, paths) {
        if (!strchr("/~", *path->text))
            return err_set_kind(git->err, ERR_UNAVAILABLE,
                                "identity '%s' is not an absolute path: put the key in place with file.managed",
                                path->text);
        buf_printf(&command, " -i %s", shell_quote(git->arena, path->text));
    }
    if (paths->length > 0)
        dict_set_string(git->env, "GIT_SSH_COMMAND", buf_text(&command));
    return 0;
}

int git_check_name(const char *what, const char *name, struct err *err)
{
    return name && (!*name || *name == '-') ? err_set(err, "'%s' is not a valid value for '%s'", name, what) : 0;
}

int git_open(struct git *git, struct job *job, struct arena *arena, const struct git_access *access, const char *url,
             struct err *err)
{
    *git = (struct git){ job, arena, err, access, .url = url, .env = dict_new(arena) };
    dict_set_string(git->env, "GIT_TERMINAL_PROMPT", "0");
    if (url && access->https_user) {
        const char *rest = text_after(url, "https://");
        if (!rest)
            return err_set(err, "Basic Auth only supported for HTTPS");
        git->url = arena_printf(arena, "https://%s%s%s@%s", access->https_user, access->https_pass ? ":" : "",
                                access->https_pass ? access->https_pass : "", rest);
    }
    git->shown_url = url && text_starts_with(url, "http") ? http_redact(arena, url) : url;
    return git_check_name("name", url, err) < 0 ? -1 : use_identities(git);
}

static struct proc_spec git_spec(const struct git *git, const struct value *words)
{
    /* Without the lock, a query leaves the index alone. */
    struct value *argv = GIT_WORDS(git, "git", "--no-optional-locks");
    list_extend(argv, words);
    return (struct proc_spec){ .argv = argv,
                               .env = git->env,
                               .cwd = git->folder ? git->folder : "/",
                               .user = text_if_given(git->access->user),
                               .fixed_locale = true };
}

static int complain(const struct git *git, const struct value *words, const struct proc_result *result)
{
    const char *said = tool_complaint(git->arena, result);
    if (!text_is_empty(git->url))
        said = text_replace(git->arena, said, git->url, git->shown_url);
    return err_set(git->err, "git %s: %s", list_at(words, 0)->text, said);
}

int git_try(const struct git *git, const struct value *words, const char **ret)
{
    struct proc_spec spec = git_spec(git, words);
    struct proc_result result;
    *ret = NULL;
    if (host_query(git->job, git->arena, &spec, &result, git->err) < 0)
        return -1;
    if (result.status == 0)
        *ret = text_strip_end(git->arena, result.out->text);
    else
        complain(git, words, &result);
    return result.status < 0 ? -1 : result.status;
}

int git_ask(const struct git *git, const struct value *words, const char **ret)
{
    return git_try(git, words, ret) == 0 ? 0 : -1;
}

const char *git_answer(const struct git *git, const struct value *words)
{
    const char *output;
    git_try(git, words, &output);
    return output;
}

/* What a command changes: its repository, or without one the user's own settings. */
static const char *written_path(const struct git *git, const struct value *words)
{
    if (git->folder || !value_is_text(list_at(words, 0), "config"))
        return git->folder;
    const char *user = text_if_given(git->access->user);
    const struct passwd *account = user ? getpwnam(user) : NULL;
    const char *home = account ? account->pw_dir : environment_get("HOME");
    return home ? path_join(git->arena, home, ".gitconfig") : NULL;
}

int git_run(const struct git *git, struct host *host, const struct value *words)
{
    struct proc_spec spec = git_spec(git, words);
    struct proc_result result;
    const char *written = written_path(git, words);
    if ((written && policy_check_path(git->job, git->arena, written, GATE_TREE, git->err) < 0) ||
        host_run(host, &spec, &result, git->err) < 0)
        return -1;
    return result.status == 0 ? 0 : complain(git, words, &result);
}

const char *git_commit(const struct git *git, const char *name)
{
    return git_answer(git,
                      GIT_WORDS(git, "rev-parse", "--verify", "-q", arena_printf(git->arena, "%s^{commit}", name)));
}

const char *git_branch(const struct git *git)
{
    const char *reference = git_answer(git, GIT_WORDS(git, "symbolic-ref", "-q", "HEAD"));
    return reference ? text_after(reference, "refs/heads/") : NULL;
}

int git_clone(struct git *git, struct host *host, struct value *options, const char *target)
{
    list_insert(options, 0, value_string(git->arena, "clone"));
    list_extend(options, GIT_WORDS(git, "--", git->url, target));
    if (policy_check_path(git->job, git->arena, target, GATE_TREE, git->err) < 0 || git_run(git, host, options) < 0)
        return err_note(git->err, "Clone failed");
    git->folder = target;
    return 0;
}
