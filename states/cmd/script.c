#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>

#include "common/fs/private.h"
#include "common/repr.h"
#include "common/shell.h"
#include "common/text.h"
#include "states/cmd/command.h"
#include "states/host/spawn.h"
#include "states/source/source.h"

static int fetch(struct host *host, const struct script *script, const struct command *command, struct value **ret,
                 struct err *err)
{
    struct source_file file;
    struct source_template template = { .engine = command->template, .context = script->context };
    if (source_fetch_plain(host->job, host->arena, script->source, command->saltenv, &file, err) < 0) {
        err->kind = err->errnum == ENOENT ? ERR_MISSING : err->kind;
        return -1;
    }
    return source_text(host->job, host->arena, &file, &template, NULL, ret, err);
}

/* Some interpreters go by it. */
static const char *extension(struct arena *arena, const char *source)
{
    const char *name = basename(arena_copy(arena, source, strcspn(source, "?")));
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : "";
}

static int fill_copy(int fd, const char *path, const struct value *content, const char *user, struct err *err)
{
    const struct passwd *owner = user ? getpwnam(user) : NULL;
    if (fs_write_all(fd, content->text, content->length, path, err) < 0)
        return -1;
    if (fchmod(fd, 0500) < 0)
        return err_sys(err, errno, "chmod", path);
    if (owner && fchown(fd, owner->pw_uid, (gid_t)-1) < 0)
        return err_sys(err, errno, "chown", path);
    return 0;
}

/* In `cwd` if there is one, which is how trees get around a /tmp that is mounted noexec. */
static int make_copy(struct host *host, const struct script *script, const struct command *command,
                     const struct value *content, const char **ret, struct err *err)
{
    const char *folder = text_is_empty(command->cwd) ? getenv("TMPDIR") : command->cwd;
    const char *suffix = extension(host->arena, script->source);
    char *path = arena_printf(host->arena, "%s/pinch-XXXXXX%s", text_is_empty(folder) ? "/tmp" : folder, suffix);
    AUTO_CLOSE int fd = mkostemps(path, (int)strlen(suffix), O_CLOEXEC);
    if (fd < 0)
        return err_set(err, "creating %s: %s", path, strerror(errno));
    if (fill_copy(fd, path, content, command->runas ? command->runas : spawn_scope(host->job)->user, err) < 0) {
        unlink(path);
        return -1;
    }
    *ret = path;
    return 0;
}

/* The kernel would only say that the script is not found. */
static int check_first_line(const struct script *script, const struct value *content, struct err *err)
{
    if (text_starts_with(content->text, "\xEF\xBB\xBF#!"))
        return err_set(err, "%s has a byte order mark before its #! line", script->source);
    if (text_starts_with(content->text, "#!") && content->text[strcspn(content->text, "\r\n")] == '\r')
        return err_set(err, "%s has Windows line ends (CRLF), so its #! line names no program", script->source);
    return 0;
}

int script_run(struct host *host, const struct script *script, const struct command *command,
               struct command_result *ret, struct err *err)
{
    struct arena *arena = host->arena;
    struct value *content, *words = script->args;
    const char *path;
    if (value_truthy(words) && !value_is(words, V_LIST) && shell_split(arena, value_str(arena, words), &words, err) < 0)
        return err_note(err, "splitting args into words");
    if (fetch(host, script, command, &content, err) < 0 || check_first_line(script, content, err) < 0 ||
        make_copy(host, script, command, content, &path, err) < 0)
        return -1;

    struct command run = *command;
    run.template = NULL;
    run.cmd = list_of_strings(arena, path, NULL);
    list_extend(run.cmd, value_is(words, V_LIST) ? words : NULL);
    if (run.bg) {
        /* We are gone by the time that the copy can go. */
        struct value *wrapper = list_of_strings(arena, "/bin/sh", "-c", "\"$0\" \"$@\"; rm -f \"$0\"", NULL);
        list_extend(wrapper, run.cmd);
        run.cmd = wrapper;
    } else if (run.python_shell.value && list_length(words) == 0 && !text_starts_with(content->text, "#!")) {
        run.cmd = value_string(arena, shell_quote(arena, path));
    }
    int status = command_run(host, &run, false, ret, err);
    if (status < 0 && err->kind == ERR_MISSING)
        err->kind = ERR_FAILED;
    if (status < 0 || !run.bg)
        unlink(path);
    return status;
}

struct value *script_missing_value(struct arena *arena)
{
    struct command_result result = { .retcode = 1, .out = value_string(arena, ""), .err = value_string(arena, "") };
    struct value *value = command_result_value(arena, &result);
    dict_set_bool(value, "cache_error", true);
    return value;
}
