/* Loading a command's settings, opening its log and changing to its user. */
#include "agent/cli/setup.h"

#include <fcntl.h>
#include <grp.h>
#include <libgen.h>
#include <pwd.h>
#include <sys/stat.h>

#include "agent/daemon/single_instance.h"
#include "common/base/capability.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/fs/private.h"
#include "states/job/opts.h"

const struct flag config_flags[] = {
    { "config-dir", 'c', "DIR", .doc = "Read the configuration from DIR, not /etc/salt." },
    { "log-level", 'l', "LEVEL", .doc = "quiet, critical, error, warning, info, debug or trace.",
      .setting = "log_level" },
    { 0 },
};

const struct flag tree_flags[] = {
    { "id", 0, "ID", .doc = "Act as the minion with this id.", .setting = "id" },
    { "file-root", 0, "DIR", .doc = "Take states from DIR. May be repeated." },
    { "pillar-root", 0, "DIR", .doc = "Take pillar from DIR. May be repeated." },
    { 0 },
};

static void override_roots(const struct command_line *line, const char *flag, const char *setting, struct value *opts)
{
    LIST_EACH (folder, flag_list(line, flag))
        list_add_string(dict_child_list(dict_child(opts, setting), "base"),
                        config_absolute_path(line->arena, folder->text));
}

struct config_request command_config_request(const struct command_line *line, enum config_role role)
{
    struct value *overrides = dict_new(line->arena);
    FLAG_EACH (flag, line->command) {
        const struct value *given = flag_list(line, flag->name);
        if (flag->setting && given)
            dict_set(overrides, flag->setting, list_at(given, given->length - 1));
    }
    override_roots(line, "file-root", "file_roots", overrides);
    override_roots(line, "pillar-root", "pillar_roots", overrides);
    return (struct config_request){ .role = role, .folder = flag_text(line, "config-dir"), .overrides = overrides };
}

int command_settings(const struct command_line *line, enum config_role role, struct value **ret, struct err *err)
{
    struct config_request request = command_config_request(line, role);
    struct config config;
    if (config_load(line->arena, &request, &config, err) < 0)
        return -1;
    enum log_level level;
    if (log_level_parse(opts_text(config.opts, "log_level"), &level))
        log_set_console_level(level);
    LIST_EACH (warning, config.warnings)
        log_warning("%s", warning->text);
    *ret = config.opts;
    return 0;
}

void command_log_to_file(struct arena *arena, const struct value *opts)
{
    const char *path = opts_text(opts, "log_file");
    enum log_level level = LEVEL_WARNING;
    log_level_parse(dict_text(opts, "log_level_logfile", opts_text(opts, "log_level")), &level);
    if (level == LEVEL_QUIET || *path != '/')
        return;
    struct err err = { .arena = arena };
    int fd = -1;
    if (fs_make_folders(dirname(arena_strdup(arena, path)), 0700, &err) == 0) {
        fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600);
        if (fd < 0)
            err_sys(&err, errno, "open", path);
    }
    if (fd >= 0)
        log_set_file(fd, level);
    else
        log_at(geteuid() == 0 ? LEVEL_WARNING : LEVEL_DEBUG, "Not logging to a file: %s", err.text);
}

/* Makes a place that the user could not make. One that exists is left as it is. */
static void provide(const char *path, bool folder, const struct passwd *user, struct arena *arena)
{
    struct err err = { .arena = arena };
    if (*path != '/' || fs_make_folders(dirname(arena_strdup(arena, path)), 0755, &err) < 0)
        return;
    bool made = folder ? mkdir(path, 0700) == 0 : mknod(path, S_IFREG | 0600, 0) == 0;
    if (made && lchown(path, user->pw_uid, user->pw_gid) < 0)
        log_warning("Cannot give %s to %s: %s", path, user->pw_name, strerror(errno));
}

int command_become_user(const struct value *opts, struct err *err)
{
    const char *name = opts_text(opts, "user");
    if (text_equal(name, "root") || !capability_held(CAP_SETUID))
        return 0;
    const struct passwd *user = getpwnam(name);
    if (!user) {
        err_record(err, ERR_MISSING, "the setting 'user' names '%s', who does not exist", name);
        err->op = OP_BECOME_USER;
        return -1;
    }
    uid_t uid = user->pw_uid;
    gid_t gid = user->pw_gid;
    if (uid == geteuid())
        return 0;
    provide(opts_text(opts, "pki_dir"), true, user, err->arena);
    provide(opts_text(opts, "cachedir"), true, user, err->arena);
    provide(opts_text(opts, "sock_dir"), true, user, err->arena);
    provide(opts_text(opts, "log_file"), false, user, err->arena);
    provide(single_instance_record_path(err->arena, opts), false, user, err->arena);
    if (setenv("HOME", user->pw_dir, 1) < 0 || setenv("USER", name, 1) < 0 || setenv("LOGNAME", name, 1) < 0 ||
        initgroups(name, gid) < 0 || setgid(gid) < 0 || setuid(uid) < 0)
        return err_sys(err, errno, OP_BECOME_USER, name);
    return 0;
}
