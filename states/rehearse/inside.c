/* The worker's ways to the master and the real host, which all lead through the outside. */
#include "states/rehearse/inside.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/base/text.h"
#include "common/fs/partial.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/scratch.h"
#include "common/net/http.h"
#include "states/core/function.h"
#include "states/host/spawn.h"
#include "states/job/real_host.h"
#include "states/rehearse/channel.h"
#include "states/rehearse/stage.h"

/* The master's commands that only read. */
static const char *const reading_commands[] = { "_master_opts", "_master_tops", "_mine_get" };

static bool only_reads(const char *command)
{
    for (size_t index = 0; index < ARRAY_LENGTH(reading_commands); index++) {
        if (text_equal(reading_commands[index], command))
            return true;
    }
    return false;
}

static struct value *addressed(const struct rehearsal *rehearsal, const char *service, struct value *request)
{
    dict_set_string(request, "service", service);
    dict_set_string(request, "token", rehearsal->token);
    return request;
}

int inside_ask(const struct rehearsal *rehearsal, struct arena *arena, const char *service, struct value *request,
               struct value **ret, struct err *err)
{
    struct value *reply;
    if (channel_ask(arena, addressed(rehearsal, service, request), -1, NULL, &reply, err) < 0)
        return -1;
    *ret = dict_get(reply, "value") ? dict_get(reply, "value") : reply;
    return 0;
}

static struct value *about_file(struct arena *arena, const char *saltenv, const char *path)
{
    struct value *request = dict_new(arena);
    dict_set_string(request, "saltenv", saltenv);
    dict_set_string(request, "path", path);
    return request;
}

/* An ENOENT from the copy's cache must not pass for a file that the master lacks. */
static int cache_failed(struct err *err)
{
    return err_set(err, "%s", err->text);
}

/* The file lands where the outside cached it, so states see the paths of a real run. */
static int hand_in(struct rehearsal *rehearsal, struct arena *arena, struct value *request, const char **ret,
                   struct err *err)
{
    const char *own = job_own_path(rehearsal->job, arena, "");
    FS_PARTIAL(partial);
    struct value *reply;
    if (fs_partial_file(arena, own, "fetching-", &partial, err) < 0)
        return cache_failed(err);
    if (channel_ask(arena, addressed(rehearsal, "file", request), partial.fd, partial.path, &reply, err) < 0)
        return -1;
    *ret = dict_text(reply, "value", "");
    /* With its cache full, the outside holds the file in memory. */
    if (!text_starts_with(*ret, own))
        *ret = path_join(arena, own, arena_printf(arena, "files/held-%zu", dict_length(rehearsal->fetched)));
    if (fs_make_folders(path_dirname(arena, *ret), 0700, err) < 0 || fs_partial_keep(&partial, *ret, err) < 0)
        return cache_failed(err);
    return 0;
}

static int get_file(struct upstream *self, struct arena *arena, const char *saltenv, const char *path,
                    const char **local_path, struct err *err)
{
    struct rehearsal *rehearsal = (struct rehearsal *)self;
    const char *key = arena_printf(arena, "%s/%s", saltenv, path);
    const char *local = dict_text(rehearsal->fetched, key, NULL);
    if (!local) {
        if (hand_in(rehearsal, arena, about_file(arena, saltenv, path), &local, err) < 0)
            return err->kind == ERR_MISSING ? -1 : upstream_failed(self);
        dict_set_string(rehearsal->fetched, key, local);
    }
    *local_path = local;
    return 0;
}

static int file_mode(struct upstream *self, const char *saltenv, const char *path, unsigned *ret, struct err *err)
{
    struct value *mode;
    if (inside_ask((struct rehearsal *)self, err->arena, "mode", about_file(err->arena, saltenv, path), &mode, err) < 0)
        return -1;
    *ret = (unsigned)mode->integer;
    return 0;
}

static int list_files(struct upstream *self, struct arena *arena, enum listing what, const char *saltenv,
                      const char *prefix, struct value **ret, struct err *err)
{
    struct value *request = about_file(arena, saltenv, prefix);
    dict_set_int(request, "what", what);
    if (inside_ask((struct rehearsal *)self, arena, "list", request, ret, err) < 0)
        return upstream_failed(self);
    return 0;
}

static int get_pillar(struct upstream *self, struct arena *arena, const struct pillar_query *query, struct value **ret,
                      struct err *err)
{
    struct value *request = about_file(arena, query->saltenv, NULL);
    dict_set_string(request, "pillarenv", query->pillarenv);
    if (query->override)
        dict_set(request, "override", query->override);
    if (inside_ask((struct rehearsal *)self, arena, "pillar", request, ret, err) < 0)
        return upstream_failed(self);
    return 0;
}

static void note_lack(struct job *job, const char *what)
{
    dict_set_bool(job->rehearsal->attempts, what, false);
}

static int ask_master(struct upstream *self, struct arena *arena, const char *command, const struct value *fields,
                      struct value **ret, struct err *err)
{
    struct rehearsal *rehearsal = (struct rehearsal *)self;
    if (!only_reads(command)) {
        note_lack(rehearsal->job, "a change on the master");
        return err_set(err, "a rehearsal does not send %s to the master", command);
    }
    struct value *request = dict_new(arena);
    dict_set_string(request, "command", command);
    dict_set(request, "fields", fields ? value_copy(arena, fields) : dict_new(arena));
    if (inside_ask(rehearsal, arena, "master", request, ret, err) < 0)
        return upstream_failed(self);
    return 0;
}

static int hold_event_back(struct upstream *self, const char *tag, struct value *data, struct err *err)
{
    struct rehearsal *rehearsal = (struct rehearsal *)self;
    /* Reports on the run itself are no work of a state. */
    if (!text_starts_with(tag, "salt/job/") && !text_starts_with(tag, "salt/state_result/"))
        dict_set_bool(rehearsal->attempts, arena_printf(err->arena, "the event %s", tag), true);
    return 0;
}

struct value *inside_take_attempts(struct rehearsal *rehearsal, struct arena *arena)
{
    struct err err = { .arena = arena };
    struct value *attempts;
    if (inside_ask(rehearsal, arena, "attempts", dict_new(arena), &attempts, &err) < 0) {
        attempts = dict_new(arena);
        dict_set_bool(attempts, err.text, false);
    }
    dict_update(attempts, rehearsal->attempts);
    dict_clear(rehearsal->attempts);
    return attempts;
}

static int download_outside(struct job *job, struct arena *arena, const struct http_request *request, int fd,
                            const char *path, struct http_reply *ret, struct err *err)
{
    struct value *fields = dict_new(arena), *reply;
    dict_set_string(fields, "url", request->url);
    dict_set_string(fields, "etag", request->etag);
    dict_set_string(fields, "ca_bundle", request->ca_bundle);
    dict_set_string(fields, "proxy", request->proxy);
    dict_set_string(fields, "proxy_user", request->proxy_user);
    dict_set_string(fields, "proxy_password", request->proxy_password);
    dict_set_string(fields, "no_proxy", request->no_proxy);
    dict_set(fields, "connect_seconds", value_float(arena, request->connect_seconds));
    dict_set(fields, "total_seconds", value_float(arena, request->total_seconds));
    dict_set_int(fields, "size_max", request->size_max);
    dict_set_bool(fields, "skip_certificate_check", request->skip_certificate_check);
    dict_set_bool(fields, "allow_downgrade", request->allow_downgrade);
    if (channel_ask(arena, addressed(job->rehearsal, "download", fields), fd, path, &reply, err) < 0)
        return -1;
    *ret = (struct http_reply){ dict_flag(reply, "unmodified", false), dict_text(reply, "etag", NULL) };
    return 0;
}

static int read_proc_outside(struct job *job, struct arena *arena, const char *path, struct value **ret,
                             struct err *err)
{
    return inside_ask(job->rehearsal, arena, "proc", about_file(arena, NULL, path), ret, err);
}

static int query_outside(struct job *job, struct arena *arena, const struct proc_spec *spec, struct proc_result *ret,
                         struct err *err)
{
    struct value *request = dict_new(arena);
    struct value *reply;
    dict_set(request, "argv", value_copy(arena, spec->argv));
    if (inside_ask(job->rehearsal, arena, "query", request, &reply, err) < 0)
        return -1;
    *ret = (struct proc_result){
        .status = (int)dict_int(reply, "status", 1),
        .out = dict_get(reply, "out"),
        .err = dict_get(reply, "err"),
    };
    return 0;
}

static int call_outside(struct job *job, struct arena *arena, const struct invocation *invocation, struct value **ret,
                        struct err *err)
{
    struct value *request = dict_new(arena);
    dict_set_string(request, "name", invocation->name);
    if (invocation->positional)
        dict_set(request, "positional", value_copy(arena, invocation->positional));
    if (invocation->keywords)
        dict_set(request, "keywords", value_copy(arena, invocation->keywords));
    return inside_ask(job->rehearsal, arena, "function", request, ret, err);
}

static const struct real_host through_the_outside = {
    .download = download_outside,
    .read_proc = read_proc_outside,
    .query = query_outside,
    .call = call_outside,
    .note_lack = note_lack,
};

void inside_adopt(struct job *job, const char *token)
{
    struct arena *arena = job->arena;
    struct rehearsal *rehearsal = ARENA_NEW(arena, struct rehearsal);
    *rehearsal = (struct rehearsal){
        .upstream = { get_file, file_mode, list_files, get_pillar, ask_master, hold_event_back, .failures = 0 },
        .job = job,
        .token = token,
        .outer = job->run,
        .fetched = dict_new(arena),
        .attempts = dict_new(arena),
        .unattributed = dict_new(arena),
        .named = dict_new(arena),
        .secret = dict_new(arena),
        .timeline = list_new(arena),
        .host_changes = job->host_changes,
    };
    /* Local roots are in the copy already. */
    if (job->upstream->ask)
        job->upstream = &rehearsal->upstream;
    job->real_host = &through_the_outside;
    job->rehearsal = rehearsal;

    /* What the job kept may stand for processes and open files outside. */
    struct spawn_scope scope = *spawn_scope(job);
    job->caches = dict_new(arena);
    *spawn_scope(job) = scope;
    fs_scratch_end();
    proc_always_use_helper();
    setenv("SYSTEMD_OFFLINE", "1", 1);
    setenv("APT_CONFIG", STAGE_APT_SETTINGS, 1);
}
