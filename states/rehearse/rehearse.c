/* The outside of a rehearsal. */
#include "states/rehearse/rehearse.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/base/buf.h"
#include "common/base/capability.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/mask_forms.h"
#include "common/fs/stall.h"
#include "common/sandbox/sandbox.h"
#include "states/facts/grains/grains.h"
#include "states/job/opts.h"
#include "states/job/real_host.h"
#include "states/rehearse/broker.h"
#include "states/rehearse/changes.h"
#include "states/rehearse/channel.h"
#include "states/rehearse/processes.h"
#include "states/rehearse/stage.h"

struct outside {
    struct job *job;
    struct arena *arena;
    pid_t stage;
    int control;
    int log;
    int handed[HANDED_COUNT];
    struct buf unlogged; /* the start of a line */
    enum log_level level;
    struct witness witness;
    struct broker broker;
    bool lists_all_paths;
};

static void outside_end(struct outside *outside)
{
    fd_close(&outside->control);
    fd_close(&outside->log);
    for (size_t index = 0; index < HANDED_COUNT; index++)
        fd_close(&outside->handed[index]);
    if (outside->stage <= 0)
        return;
    kill(outside->stage, SIGKILL);
    /* A stage that never got ready may be stuck on a dead mount. */
    TEMP_FAILURE_RETRY(waitpid(outside->stage, NULL, outside->witness.attempts ? 0 : WNOHANG));
}

static int check_rights(struct err *err)
{
    uint64_t needed = CAPABILITY_BIT(CAP_SYS_ADMIN) | CAPABILITY_BIT(CAP_SYS_PTRACE) | CAPABILITY_BIT(CAP_SETPCAP) |
                      CAPABILITY_BIT(CAP_CHOWN) | CAPABILITY_BIT(CAP_DAC_OVERRIDE) | CAPABILITY_BIT(CAP_FOWNER);
    uint64_t lacking = needed & ~capabilities_held();
    if (lacking)
        return err_set(err, "it takes root's privileges, and pinch lacks the capabilities %s",
                       sandbox_capability_names(err->arena, lacking));
    return 0;
}

static int read_size(const struct job *job, struct arena *arena, uint64_t *ret, struct err *err)
{
    const struct value *given = dict_get(dict_get(job->opts, "pinch"), "rehearsal_size");
    const char *text = value_is_none(given) ? REHEARSAL_SIZE_DEFAULT : value_str(arena, given);
    if (!sandbox_parse_size(arena, text, ret))
        return err_set(err, "pinch:rehearsal_size takes a size of at least 1M, such as 4G, not '%s'", text);
    return 0;
}

static int start(struct outside *outside, struct copy_spec *spec, struct err *err)
{
    int control[2];
    int log[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, control) < 0)
        return err_sys(err, errno, "socketpair", NULL);
    outside->control = control[0];
    AUTO_CLOSE int their_control = spec->control = control[1];
    if (pipe2(log, O_CLOEXEC) < 0)
        return err_sys(err, errno, "make a pipe", NULL);
    outside->log = log[0];
    AUTO_CLOSE int their_log = spec->log = log[1];
    fcntl(outside->log, F_SETFL, O_NONBLOCK);
    outside->stage = processes_start(spec, err);
    return outside->stage < 0 ? -1 : 0;
}

static int set_up(struct outside *outside, struct copy_spec *spec, struct err *err)
{
    unsigned char secret[16];
    randombytes_buf(secret, sizeof secret);
    spec->token = text_hex(outside->arena, secret, sizeof secret);
    struct value *ready;
    if (check_rights(err) < 0 || read_size(outside->job, outside->arena, &spec->size, err) < 0)
        return -1;
    /* Inside, they would describe the copy's network and mounts. */
    job_grains(outside->job);
    spec->points = stage_mount_points(outside->arena);
    if (start(outside, spec, err) < 0 ||
        processes_await(outside->arena, outside->control, outside->handed, &ready, err) < 0)
        return -1;
    if (outside->handed[HANDED_WITNESS] < 0)
        return err_set(err, "the copy ended before it was ready");
    outside->witness = (struct witness){
        .fd = outside->handed[HANDED_WITNESS],
        .mount_namespace = (ino_t)dict_int(ready, "namespace", 0),
        .uncopied = dict_get(ready, "uncopied"),
        .own_sockets = opts_text(outside->job->opts, "sock_dir"),
        .attempts = dict_new(outside->arena),
    };
    outside->broker = (struct broker){ outside->job, &outside->witness, spec->token };
    return 0;
}

/* A line reads "[LEVEL   ] text", or goes on with the one before. */
static void relay_line(struct outside *outside)
{
    char *line = outside->unlogged.data;
    char *end = strstr(line, "] ");
    char name[16] = "";
    if (sscanf(line, "[%15[A-Z]", name) == 1 && end && log_level_parse(name, &outside->level))
        line = end + strlen("] ");
    log_at(outside->level, "Rehearsal: %s", line);
    buf_set_length(&outside->unlogged, 0);
}

static void relay_log(struct outside *outside)
{
    char bytes[LOG_LINE_MAX];
    ssize_t length = read(outside->log, bytes, sizeof bytes);
    for (ssize_t index = 0; index < length; index++) {
        buf_add(&outside->unlogged, &bytes[index], bytes[index] != '\n');
        if (bytes[index] == '\n' || outside->unlogged.length >= LOG_LINE_MAX)
            relay_line(outside);
    }
}

/* Serves the inside until the next message on the control socket. */
static int serve(struct outside *outside, struct value **ret, struct err *err)
{
    struct pollfd watched[] = {
        { .fd = outside->log, .events = POLLIN },
        { .fd = outside->handed[HANDED_WITNESS], .events = POLLIN },
        { .fd = outside->handed[HANDED_LISTENER], .events = POLLIN },
        { .fd = outside->control, .events = POLLIN },
    };
    for (;;) {
        if (TEMP_FAILURE_RETRY(poll(watched, ARRAY_LENGTH(watched), -1)) < 0)
            return err_sys(err, errno, "poll", NULL);
        if (watched[0].revents & POLLIN)
            relay_log(outside);
        else if (watched[3].revents)
            return channel_receive(outside->arena, outside->control, ret, err);
        if (watched[1].revents & POLLIN)
            witness_take_call(&outside->witness);
        if (watched[2].revents & POLLIN)
            broker_serve(&outside->broker, outside->handed[HANDED_LISTENER]);
    }
}

static size_t count_changes(const struct value *files, const struct value *groups, const char *kind)
{
    size_t count = 0;
    DICT_EACH (file, files)
        count += value_is_text(dict_get(file->value, "change"), kind);
    DICT_EACH (group, groups)
        count += (size_t)dict_int(group->value, kind, 0);
    return count;
}

static void describe_groups(struct buf *text, const struct value *groups)
{
    if (dict_length(groups) > 0)
        buf_add_text(text, "Counted by package or state (--all-paths or all_paths=True lists them):\n");
    DICT_EACH (group, groups) {
        struct value *counts = list_new(text->arena);
        DICT_EACH (count, group->value) {
            if (count->value->integer > 0)
                list_add(counts,
                         value_printf(text->arena, "%lld %s", (long long)count->value->integer, count->key->text));
        }
        buf_printf(text, "  %s: %s\n", group->key->text, text_join(text->arena, counts, ", "));
    }
}

static const char *summary(const struct outside *outside, const struct changes *changes, const struct value *groups,
                           const struct value *unattributed)
{
    struct arena *arena = outside->arena;
    struct buf text = { .arena = arena };
    describe_groups(&text, groups);
    buf_printf(&text, "Files that a real run would create: %zu, change: %zu, remove: %zu",
               count_changes(changes->files, groups, "created"), count_changes(changes->files, groups, "changed"),
               count_changes(changes->files, groups, "removed"));
    if (list_length(changes->folded) > 0)
        buf_printf(&text, "\nLocks, logs and caches, not listed: %zu", list_length(changes->folded));
    if (dict_length(unattributed) > 0)
        buf_printf(&text, "\nNot rehearsed, while no state was at work, as in a template: %s",
                   text_join(arena, dict_keys(arena, unattributed), "; "));
    if (list_length(outside->witness.uncopied) > 0)
        buf_printf(&text, "\nMounts that could not be copied: %s", text_join(arena, outside->witness.uncopied, ", "));
    return buf_text(&text);
}

static int compare_mounts(const struct outside *outside, const struct value *points, struct changes *changes,
                          struct err *err)
{
    LIST_EACH (point, points) {
        FS_WORKING_ON(point->text);
        if (!list_contains(outside->witness.uncopied, point) &&
            changes_find(changes, outside->handed[HANDED_STAGE], point->text, point_index, err) < 0)
            return err_note(err, "comparing the rehearsal's files with the host's");
    }
    return 0;
}

/* It comes first, so that no diff is made of a path that is only counted. */
static int group_paths(const struct outside *outside, const struct value *points, const struct value *timeline,
                       struct changes *changes, struct value **ret, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(outside->arena);
    struct survey survey = { dict_new(scratch), dict_new(scratch) };
    struct changes surveying = *changes;
    surveying.survey = &survey;
    surveying.folded = list_new(scratch);
    if (compare_mounts(outside, points, &surveying, err) < 0)
        return -1;
    struct value *grouped = dict_new(outside->arena);
    *ret = groups_form(&survey, changes->named, timeline, grouped);
    changes->grouped = grouped;
    return 0;
}

/* In the shape of a state's result, so that a stock master prints it. */
static int add_files(const struct outside *outside, const struct value *points, const struct value *report,
                     struct value *results, struct err *err)
{
    struct arena *arena = outside->arena;
    struct changes changes = {
        .arena = arena,
        .cache_folder = opts_text(outside->job->opts, "cachedir"),
        .named = dict_get(report, "named"),
        .secret = dict_get(report, "secret"),
        .files = dict_new(arena),
        .folded = list_new(arena),
    };
    struct value *groups = dict_new(arena);
    if (!outside->lists_all_paths &&
        group_paths(outside, points, dict_get(report, "timeline"), &changes, &groups, err) < 0)
        return -1;
    if (compare_mounts(outside, points, &changes, err) < 0)
        return -1;
    int64_t last = -1;
    DICT_EACH (result, results) {
        if (dict_int(result->value, "__run_num__", 0) > last)
            last = dict_int(result->value, "__run_num__", 0);
    }
    struct value *entry = dict_child(results, REHEARSAL_RESULT_KEY);
    dict_set_string(entry, "name", "files");
    dict_set(entry, "changes", changes.files);
    dict_set(entry, "result", dict_length(changes.files) + dict_length(groups) > 0 ? value_null() : value_bool(true));
    dict_set_string(entry, "comment", summary(outside, &changes, groups, dict_get(report, "unattributed")));
    dict_set(entry, "groups", groups);
    dict_set(entry, "folded", changes.folded);
    dict_set_int(entry, "__run_num__", last + 1);
    dict_set_string(entry, "__id__", "rehearsal");
    return 0;
}

static int rehearse(struct job *job, struct arena *arena, bool lists_all_paths, rehearsal_work *work, void *context,
                    struct value **ret, struct err *err)
{
    __attribute__((cleanup(outside_end))) struct outside outside = {
        .job = job,
        .arena = arena,
        .control = -1,
        .log = -1,
        .handed = { -1, -1, -1 },
        .unlogged.arena = arena,
        .level = LEVEL_WARNING,
        .lists_all_paths = lists_all_paths,
    };
    if (job->rehearsal) {
        job->real_host->note_lack(job, "a rehearsal of its own");
        return err_set(err, "Cannot rehearse within a rehearsal");
    }
    struct copy_spec spec = { .job = job, .arena = arena, .work = work, .context = context };
    if (set_up(&outside, &spec, err) < 0) {
        err->kind = ERR_FAILED;
        return err_note(err, "Cannot rehearse, so nothing was run");
    }
    struct value *report;
    struct value *ended;
    if (serve(&outside, &report, err) < 0)
        return -1;
    LIST_EACH (secret, dict_get(report, "masked")) {
        if (value_text(secret))
            mask_add(secret->text, secret->length);
    }
    struct value *result = dict_get(report, "result");
    if (!result)
        return err_set(err, "The rehearsal's process ended with status %d", (int)dict_int(report, "ended", -1));
    /* A worker that is stuck on a dead mount never ends, and its files cannot be compared. */
    if (!dict_flag(report, "stuck", false) &&
        (serve(&outside, &ended, err) < 0 ||
         (value_is(result, V_DICT) && add_files(&outside, spec.points, report, result, err) < 0)))
        return -1;
    job->retcode = (int)dict_int(report, "retcode", RETCODE_FAILED);
    *ret = result;
    return 0;
}

static const struct rehearser in_a_copy = { "copy", rehearse };
REGISTER_REHEARSER(in_a_copy);
