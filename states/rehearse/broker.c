/* The services that the outside of a rehearsal offers, and who may ask for each. */
#include "states/rehearse/broker.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/socket.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "common/fs/replace.h"
#include "common/fs/scratch.h"
#include "common/fs/tree.h"
#include "common/net/http.h"
#include "states/core/function.h"
#include "states/host/live_query.h"
#include "states/host/spawn.h"
#include "states/job/upstream.h"
#include "states/rehearse/channel.h"

/* For a process inside that connects and then stalls. */
#define PATIENCE_SECONDS 60
#define APT_HELPER "/usr/lib/apt/apt-helper"

struct exchange {
    const struct broker *broker;
    struct job *job;
    struct arena *arena;
    const struct value *request;
    struct value *reply;
    int file; /* to send after the reply, or -1 */
};

static const char *field(const struct exchange *exchange, const char *name)
{
    return dict_text(exchange->request, name, NULL);
}

static int answer_with(struct exchange *exchange, int status, struct value *value)
{
    if (status == 0)
        dict_set(exchange->reply, "value", value);
    return status;
}

static int serve_attempts(struct exchange *exchange, struct err *err)
{
    struct value *attempts = exchange->broker->witness->attempts;
    dict_set(exchange->reply, "value", value_copy(exchange->arena, attempts));
    dict_clear(attempts);
    return 0;
}

static int serve_file(struct exchange *exchange, struct err *err)
{
    struct upstream *upstream = exchange->job->upstream;
    const char *path;
    if (upstream->get_file(upstream, exchange->arena, field(exchange, "saltenv"), field(exchange, "path"), &path, err) <
        0)
        return -1;
    dict_set_string(exchange->reply, "value", path);
    exchange->file = open(path, O_RDONLY | O_CLOEXEC);
    if (exchange->file < 0)
        return err_sys(err, errno, "open", path);
    return 0;
}

static int serve_mode(struct exchange *exchange, struct err *err)
{
    struct upstream *upstream = exchange->job->upstream;
    unsigned mode = 0;
    int status = upstream->file_mode(upstream, field(exchange, "saltenv"), field(exchange, "path"), &mode, err);
    return answer_with(exchange, status, value_int(exchange->arena, mode));
}

static int serve_list(struct exchange *exchange, struct err *err)
{
    struct upstream *upstream = exchange->job->upstream;
    struct value *listed = NULL;
    int status = upstream->list(upstream, exchange->arena, (enum listing)dict_int(exchange->request, "what", 0),
                                field(exchange, "saltenv"), field(exchange, "path"), &listed, err);
    return answer_with(exchange, status, listed);
}

static int serve_pillar(struct exchange *exchange, struct err *err)
{
    struct job *job = exchange->job;
    struct pillar_query query = { job, field(exchange, "saltenv"), field(exchange, "pillarenv"),
                                  dict_get(exchange->request, "override") };
    struct value *pillar = NULL;
    int status = job->upstream->pillar(job->upstream, exchange->arena, &query, &pillar, err);
    return answer_with(exchange, status, pillar);
}

static int serve_master(struct exchange *exchange, struct err *err)
{
    struct upstream *upstream = exchange->job->upstream;
    struct value *answer = NULL;
    int status = upstream->ask(upstream, exchange->arena, field(exchange, "command"),
                               dict_get(exchange->request, "fields"), &answer, err);
    return answer_with(exchange, status, answer);
}

static int serve_download(struct exchange *exchange, struct err *err)
{
    const struct value *given = exchange->request;
    struct http_request request = {
        .url = field(exchange, "url"),
        .etag = field(exchange, "etag"),
        .ca_bundle = field(exchange, "ca_bundle"),
        .proxy = field(exchange, "proxy"),
        .proxy_user = field(exchange, "proxy_user"),
        .proxy_password = field(exchange, "proxy_password"),
        .no_proxy = field(exchange, "no_proxy"),
        .connect_seconds = dict_number(given, "connect_seconds", 0),
        .total_seconds = dict_number(given, "total_seconds", 0),
        .size_max = dict_int(given, "size_max", 0),
        .skip_certificate_check = dict_flag(given, "skip_certificate_check", false),
        .allow_downgrade = dict_flag(given, "allow_downgrade", false),
    };
    struct http_reply reply;
    if ((exchange->file = fs_open_spool(err)) < 0 ||
        http_download(exchange->arena, &request, exchange->file, "a temporary file", &reply, err) < 0)
        return -1;
    dict_set_bool(exchange->reply, "unmodified", reply.unmodified);
    dict_set_string(exchange->reply, "etag", reply.etag);
    return 0;
}

static int serve_query(struct exchange *exchange, struct err *err)
{
    struct proc_spec spec = { .argv = dict_get(exchange->request, "argv"), .timeout = PATIENCE_SECONDS };
    if (!live_query_is_registered(spec.argv))
        return err_set(err, "the outside of a rehearsal runs only the queries that a module has registered");
    struct proc_result result;
    if (host_query(exchange->job, exchange->arena, &spec, &result, err) < 0)
        return -1;
    dict_set_int(exchange->reply, "status", result.status);
    dict_set(exchange->reply, "out", result.out);
    dict_set(exchange->reply, "err", result.err);
    return 0;
}

static int serve_proc(struct exchange *exchange, struct err *err)
{
    struct value *content = NULL;
    int status = fs_read_file(exchange->arena, field(exchange, "path"), FS_READ_MAX, &content, err);
    return answer_with(exchange, status, content);
}

static int serve_function(struct exchange *exchange, struct err *err)
{
    struct invocation invocation = { field(exchange, "name"), dict_get(exchange->request, "positional"),
                                     dict_get(exchange->request, "keywords"), ORIGIN_STATE };
    const struct function *function = invocation.name ? function_find(invocation.name) : NULL;
    if (!function || !function->asks_running_host)
        return err_set(err, "the outside of a rehearsal calls only functions that ask the running host");
    struct value *result = NULL;
    int status = function_call(exchange->job, exchange->arena, &invocation, &result, err);
    return answer_with(exchange, status, result);
}

static int fetch_with_apt(struct exchange *exchange, const char *url, const char *folder, struct err *err)
{
    /* apt downloads as this user, where that user may write. */
    const struct passwd *downloader = getpwnam("_apt");
    if (downloader && chown(folder, downloader->pw_uid, (gid_t)-1) < 0)
        return err_sys(err, errno, "chown", folder);
    const char *path = path_join(exchange->arena, folder, "file");
    struct proc_spec spec = { 0 };
    spec.argv =
        list_of_strings(exchange->arena, APT_HELPER, "-o", "Acquire::Retries=0", "download-file", url, path, NULL);
    struct proc_result result;
    if (host_query(exchange->job, exchange->arena, &spec, &result, err) < 0)
        return -1;
    /* apt-helper has one exit code for all failures, and prints the server's status after the URL and two spaces. */
    bool is_absent = strstr(result.err->text, "  404 ");
    if (result.status != 0)
        return err_set_kind(err, is_absent ? ERR_MISSING : ERR_FAILED, "%s",
                            text_strip(exchange->arena, result.err->text));
    exchange->file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (exchange->file < 0)
        return err_sys(err, errno, "open", path);
    return 0;
}

/* The host's own apt does the download, so its proxies, certificates and passwords apply. */
static int serve_apt(struct exchange *exchange, struct err *err)
{
    const char *url = dict_text(exchange->request, "url", "");
    if (!text_starts_with(url, "http://") && !text_starts_with(url, "https://"))
        return err_set(err, "a rehearsal fetches only http and https for apt");
    char *folder = fs_scratch_template(exchange->arena, "/var/tmp", "");
    if (!mkdtemp(folder))
        return err_sys(err, errno, "mkdir", folder);
    int status = fetch_with_apt(exchange, url, folder, err);
    struct err ignored = { .arena = exchange->arena };
    FS_PLACE(place);
    if (fs_locate(exchange->arena, folder, FS_NO_FOLLOW, &place, &ignored) == 0)
        fs_remove_tree(exchange->arena, &place, &ignored);
    return status;
}

static const struct {
    const char *name;
    int (*serve)(struct exchange *exchange, struct err *err);
    bool open_to_commands;
} services[] = {
    { "attempts", serve_attempts, false }, { "file", serve_file, false },     { "mode", serve_mode, false },
    { "list", serve_list, false },         { "pillar", serve_pillar, false }, { "master", serve_master, false },
    { "download", serve_download, false }, { "query", serve_query, false },   { "function", serve_function, false },
    { "proc", serve_proc, false },         { "apt", serve_apt, true },
};

static int dispatch(struct exchange *exchange, struct err *err)
{
    bool from_worker = text_equal(field(exchange, "token"), exchange->broker->token);
    for (size_t index = 0; index < ARRAY_LENGTH(services); index++) {
        if (text_equal(services[index].name, field(exchange, "service")) &&
            (from_worker || services[index].open_to_commands))
            return services[index].serve(exchange, err);
    }
    return err_set(err, "the outside of a rehearsal does not answer that");
}

void broker_serve(const struct broker *broker, int listener)
{
    AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (fd < 0)
        return;
    struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);

    AUTO_ARENA struct arena *scratch = arena_scratch(broker->job->arena);
    struct err err = { .arena = scratch };
    struct exchange exchange = { broker, broker->job, scratch, .reply = dict_new(scratch), .file = -1 };
    struct value *request;
    if (channel_receive(scratch, fd, &request, &err) < 0)
        return;
    exchange.request = request;
    if (dispatch(&exchange, &err) < 0)
        channel_send_error(fd, &err);
    else if (exchange.file >= 0)
        channel_send_file(fd, exchange.reply, exchange.file, &err);
    else
        channel_send(fd, exchange.reply, &err);
    fd_close(&exchange.file);
}
