/* pinch minion, also known as salt-minion. */
#include <libgen.h>

#include "agent/cli/setup.h"
#include "agent/daemon/daemon.h"
#include "agent/daemon/single_instance.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/fs/private.h"

static const struct flag minion_flags[] = {
    { "daemon", 'd', .doc = "Go into the background." },
    { "user", 'u', "USER", .doc = "Run as this user.", .setting = "user" },
    { "pid-file", 0, "FILE", .doc = "With --daemon, where the process id goes.", .setting = "pidfile" },
    { "log-file", 0, "FILE", .doc = "Log to this file.", .setting = "log_file" },
    { "log-file-level", 0, "LEVEL", .doc = "The level for the log file.", .setting = "log_level_logfile" },
    { .name = "disable-keepalive" },
    { "saltfile", 0, "FILE", .refusal = "give its options on the command line" },
    { 0 },
};

static int detach(struct arena *arena, const char *pidfile, struct err *err)
{
    if (fs_make_folders(dirname(arena_strdup(arena, pidfile)), 0755, err) < 0)
        return -1;
    if (daemon(0, 0) < 0)
        return err_sys(err, errno, "go into the background", NULL);
    const char *pid = arena_printf(arena, "%ld", (long)getpid());
    return fs_save_private(pidfile, pid, strlen(pid), 0600, false, err);
}

/* A reload reads the flags again, and in the background the working folder is another. */
static void make_paths_absolute(struct command_line *line)
{
    static const char *const names[] = { "config-dir", "pid-file", "log-file" };
    for (size_t index = 0; index < ARRAY_LENGTH(names); index++) {
        const char *path = flag_text(line, names[index]);
        if (path && !strstr(path, "://"))
            list_add_string(flag_list(line, names[index]), config_absolute_path(line->arena, path));
    }
}

static int reload_settings(void *context, struct arena *arena, struct value **ret, struct err *err)
{
    struct command_line line = *(const struct command_line *)context;
    line.arena = arena;
    line.flags = value_copy(arena, line.flags);
    if (command_settings(&line, CONFIG_MINION, ret, err) < 0)
        return -1;
    command_log_to_file(arena, *ret);
    return 0;
}

static int run_minion(struct command_line *line, struct err *err)
{
    struct value *opts;
    log_as_service();
    make_paths_absolute(line);
    if (command_settings(line, CONFIG_MINION, &opts, err) < 0)
        return -1;
    const char *pidfile = flag_given(line, "daemon") ? dict_text(opts, "pidfile", NULL) : NULL;
    if (pidfile && (single_instance_check(opts, err) < 0 || detach(line->arena, pidfile, err) < 0))
        return -1;
    if (command_become_user(opts, err) < 0)
        return -1;
    command_log_to_file(line->arena, opts);
    if (daemon_run(opts, reload_settings, line, err) < 0) {
        /* In the background, nobody reads standard error. */
        if (pidfile)
            log_critical("%s", err->text);
        return -1;
    }
    if (pidfile)
        unlink(pidfile);
    return EXIT_OK;
}

const struct command minion_command = {
    .name = "minion",
    .salt_name = "salt-minion",
    .summary = "Connect to the master and run its jobs.",
    .flags = { config_flags, minion_flags },
    .run = run_minion,
};
