/* Finding the logins in all that pip would read, and passing them on in private. */
#include "states/modules/pip/logins.h"

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/os/environment.h"
#include "states/kit/logins.h"
#include "states/kit/tool.h"

#define INCLUDE_DEPTH_MAX 16

struct hiding {
    struct logins logins;
    struct user_copies *copies;
    const struct proc_spec *spec;
    struct arena *arena;
    struct value *env;
    struct err *err;
};

/* With the rights of pip's user, who gets a copy. What cannot be read counts as empty, and pip reports it. */
static int read_as_user(const struct hiding *hiding, const struct value *argv, const char **ret)
{
    struct proc_spec spec = *hiding->spec;
    struct proc_result result;
    spec.argv = argv;
    if (host_query(hiding->copies->job, hiding->arena, &spec, &result, hiding->err) < 0)
        return -1;
    *ret = result.out->text;
    return 0;
}

static const char *variable(const struct hiding *hiding, const char *name)
{
    return dict_text(hiding->env, name, hiding->spec->user ? NULL : environment_get(name));
}

/* As pip does with ${NAME} in a requirements file. */
static const char *expand_variables(const struct hiding *hiding, const char *line)
{
    struct buf out = { .arena = hiding->arena };
    for (const char *start, *end; (start = strstr(line, "${")) && (end = strchr(start, '}')); line = end + 1) {
        const char *value = variable(hiding, arena_copy(hiding->arena, start + 2, (size_t)(end - start - 2)));
        buf_add(&out, line, (size_t)(start - line));
        if (value)
            buf_add_text(&out, value);
        else
            buf_add(&out, start, (size_t)(end + 1 - start));
    }
    buf_add_text(&out, line);
    return buf_text(&out);
}

/* The local path after either spelling of an option, or NULL. */
static const char *path_after(struct arena *arena, const char *line, const char *brief, const char *full)
{
    const char *rest = text_after(line, full);
    if (!rest)
        rest = text_after(line, brief);
    if (!rest || strstr(rest, "://"))
        return NULL;
    rest += strspn(rest, "= \t");
    if (*rest == '"' || *rest == '\'')
        return arena_copy(arena, rest + 1, strcspn(rest + 1, "\"'"));
    return arena_copy(arena, rest, strcspn(rest, TEXT_WHITESPACE));
}

static const char *beside(struct arena *arena, const char *file, const char *path)
{
    if (*path == '/')
        return path;
    return path_join(arena, path_dirname(arena, file), path);
}

static int hide_in_file(struct hiding *hiding, const char **path, unsigned depth);

/* The copy lies elsewhere, so what a line names relative to its file gets a full path. */
static int hide_in_line(struct hiding *hiding, const char *file, const char **line, unsigned depth)
{
    struct arena *arena = hiding->arena;
    const char *text = text_strip(arena, expand_variables(hiding, *line));
    const char *requirements = path_after(arena, text, "-r", "--requirement");
    const char *included = requirements ? requirements : path_after(arena, text, "-c", "--constraint");
    const char *links = path_after(arena, text, "-f", "--find-links");
    if (included) {
        included = beside(arena, file, included);
        if (hide_in_file(hiding, &included, depth + 1) < 0)
            return -1;
        *line = arena_printf(arena, "%s \"%s\"", requirements ? "-r" : "-c", included);
    } else if (links && access(beside(arena, file, links), F_OK) == 0) {
        *line = arena_printf(arena, "-f \"%s\"", beside(arena, file, links));
    } else if (*text != '#' && strstr(text, "://")) {
        *line = logins_take(&hiding->logins, text);
    }
    return 0;
}

/* Replaces `*path` by that of a copy, if the file or one that it includes holds a login. */
static int hide_in_file(struct hiding *hiding, const char **path, unsigned depth)
{
    struct arena *arena = hiding->arena;
    if (depth > INCLUDE_DEPTH_MAX)
        return err_set(hiding->err, "%s: requirements files include one another more than %d deep", *path,
                       INCLUDE_DEPTH_MAX);
    const char *file = **path == '/' ? *path : path_join(arena, hiding->spec->cwd, *path);
    const char *text;
    if (read_as_user(hiding, WORDS(arena, "cat", "--", file), &text) < 0)
        return -1;
    if (text_starts_with(text, "\xEF\xBB\xBF"))
        text += strlen("\xEF\xBB\xBF");
    size_t known = list_length(hiding->logins.list);
    const struct value *lines = text_lines(arena, text, strlen(text));
    struct buf copy = { .arena = arena };
    LIST_EACH (line, lines) {
        const char *bare = line->text;
        if (hide_in_line(hiding, file, &bare, depth) < 0)
            return -1;
        buf_printf(&copy, "%s\n", bare);
    }
    if (list_length(hiding->logins.list) == known)
        return 0;
    return user_copy_of_text(hiding->copies, buf_value(&copy), path, hiding->err);
}

static void move_proxy(struct hiding *hiding, const char *proxy)
{
    if (!strstr(proxy, "://"))
        proxy = arena_printf(hiding->arena, "http://%s", proxy);
    /* Only so that its password is masked. */
    logins_take(&(struct logins){ .job = hiding->copies->job, .arena = hiding->arena }, proxy);
    dict_set_string(hiding->env, "http_proxy", proxy);
    dict_set_string(hiding->env, "https_proxy", proxy);
    dict_set_string(hiding->env, "no_proxy", NULL);
    dict_set_string(hiding->env, "NO_PROXY", NULL);
    dict_set_string(hiding->env, "PIP_PROXY", NULL);
}

static void hide_in_environment(struct hiding *hiding)
{
    static const char *const names[] = { "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS" };
    for (size_t index = 0; index < ARRAY_LENGTH(names); index++) {
        const char *urls = variable(hiding, names[index]);
        if (urls)
            dict_set_string(hiding->env, names[index], logins_take(&hiding->logins, urls));
    }
    const char *proxy = variable(hiding, "PIP_PROXY");
    if (proxy && strchr(proxy, '@'))
        move_proxy(hiding, proxy);
}

static int hide_in_arguments(struct hiding *hiding, struct value *argv)
{
    const struct value *file_options = WORDS(hiding->arena, "-r", "--requirement", "-c", "--constraint");
    LIST_EACH (word, hiding->spec->argv) {
        const struct value *option = list_at(argv, argv->length - 1);
        const char *text = word->text;
        bool follows_option = value_is_text(option, "--proxy");
        if ((follows_option || text_starts_with(text, "--proxy=")) && strchr(text, '@')) {
            if (follows_option)
                list_remove(argv, argv->length - 1);
            else
                text += strlen("--proxy=");
            move_proxy(hiding, text);
            continue;
        }
        if (option && list_contains(file_options, option) && !strstr(text, "://") && hide_in_file(hiding, &text, 0) < 0)
            return -1;
        list_add_string(argv, logins_take(&hiding->logins, text));
    }
    return 0;
}

/* The user's own entries come first, since Python takes a host's last one. */
static int lend_netrc(const struct hiding *hiding)
{
    const char *entries;
    const char *own;
    const char *path;
    if (logins_as_netrc(&hiding->logins, &entries, hiding->err) < 0)
        return -1;
    if (!*entries)
        return 0;
    if (read_as_user(hiding, WORDS(hiding->arena, "sh", "-c", "cat -- \"${NETRC:-$HOME/.netrc}\""), &own) < 0 ||
        user_copy_of_text(hiding->copies, value_printf(hiding->arena, "%s\n\n%s", own, entries), &path, hiding->err) <
            0)
        return -1;
    dict_set_string(hiding->env, "NETRC", path);
    return 0;
}

int pip_hide_logins(struct user_copies *copies, struct proc_spec *spec, struct err *err)
{
    struct arena *arena = copies->arena;
    struct hiding hiding = { { .job = copies->job, .arena = arena }, copies, spec, arena,
                             value_shallow_copy(arena, spec->env),   err };
    struct value *argv = list_new(arena);
    hide_in_environment(&hiding);
    if (hide_in_arguments(&hiding, argv) < 0 || lend_netrc(&hiding) < 0 ||
        logins_offer_to_git(&hiding.logins, hiding.env, err) < 0)
        return -1;
    /* An editable checkout may have the login in its URL, and pip would ask whether to switch to the bare one. */
    if (hiding.logins.list && !variable(&hiding, "PIP_EXISTS_ACTION"))
        dict_set_string(hiding.env, "PIP_EXISTS_ACTION", "s");
    spec->argv = argv;
    spec->env = hiding.env;
    return 0;
}
