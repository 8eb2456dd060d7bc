/* Starting and ending the helper process, and passing messages to and from it. */
#include "states/python/helper.h"

#include <poll.h>
#include <sys/socket.h>

#include "common/base/clock.h"
#include "common/base/length_prefix.h"
#include "common/base/text.h"
#include "common/codec/msgpack.h"
#include "common/os/libexec.h"
#include "states/host/policy/policy.h"
#include "states/host/spawn.h"

#define SALT_ONEDIR_PYTHON "/opt/saltstack/salt/bin/python3"
/* For the helper to exit by itself once its socket has closed. */
#define EXIT_GRACE_MS 2000

/* A job has its process to itself, so this is the job's. */
static struct {
    struct proc proc;
    int socket;
    unsigned starts;
    bool running;
} helper;

int python_interpreter(struct job *job, struct arena *arena, const char **ret, struct err *err)
{
    if (!policy_allows_python())
        return err_set_kind(err, ERR_DENIED, "the host's policy turns the Python bridge off");
    const char *named = dict_text(dict_get(job->opts, "pinch"), "python", NULL);
    *ret = proc_which(arena, named ? named : SALT_ONEDIR_PYTHON);
    if (!*ret && named)
        return err_set_kind(err, ERR_UNAVAILABLE,
                            "%s, which the setting pinch:python names, is no program: install "
                            "python3 there",
                            named);
    if (!*ret)
        *ret = proc_which(arena, "python3");
    if (!*ret)
        return err_set_kind(err, ERR_UNAVAILABLE, "this host has no Python: install python3");
    if (access(libexec_path(arena, "pinch_bridge"), F_OK) < 0)
        return err_set_kind(err, ERR_UNAVAILABLE, "pinch's Python bridge is not installed: install pinch-python");
    return 0;
}

int helper_start(struct job *job, struct arena *arena, struct err *err)
{
    const char *python;
    int pair[2];
    if (helper.running)
        return 0;
    if (python_interpreter(job, arena, &python, err) < 0)
        return -1;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return err_sys(err, errno, "socketpair", "for the Python helper");
    AUTO_CLOSE int ours = pair[0];
    AUTO_CLOSE int theirs = pair[1];
    struct proc_spec spec = {
        .argv = list_of_strings(arena, python, "-B", libexec_path(arena, "pinch_bridge/__main__.py"), NULL),
    };
    /* It outlives the state that first needs it, so that state's user must not shape it. */
    struct spawn_scope outer = *spawn_scope(job);
    *spawn_scope(job) = (struct spawn_scope){ 0 };
    int status = host_start(job, arena, &spec, theirs, &helper.proc, err);
    *spawn_scope(job) = outer;
    if (status < 0)
        return err_note(err, "starting the Python helper");
    helper.socket = fd_take(&ours);
    helper.running = true;
    if (helper.starts++ == 0)
        (void)atexit(python_finish);
    return 0;
}

unsigned helper_generation(void)
{
    return helper.running ? helper.starts : 0;
}

static int stop(int grace_ms)
{
    fd_close(&helper.socket);
    helper.running = false;
    struct pollfd ended = { .fd = helper.proc.reports, .events = POLLIN };
    (void)TEMP_FAILURE_RETRY(poll(&ended, 1, grace_ms));
    return proc_stop(&helper.proc);
}

void python_finish(void)
{
    if (helper.running)
        stop(EXIT_GRACE_MS);
}

static int lost(struct err *err)
{
    int status = stop(EXIT_GRACE_MS);
    if (status < 0)
        return err_set(err, "the Python helper was ended by signal %d (%s)", -status, strsignal(-status));
    return err_set(err, "the Python helper exited with status %d", status);
}

int helper_send(struct arena *arena, const struct value *message, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct buf frame = { .arena = scratch };
    msgpack_encode_prefixed(&frame, message);
    for (size_t done = 0; done < frame.length;) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(helper.socket, frame.data + done, frame.length - done, MSG_NOSIGNAL));
        if (sent < 0)
            return lost(err);
        done += (size_t)sent;
    }
    return 0;
}

static int receive_bytes(char *bytes, size_t length, double patience, struct err *err)
{
    double deadline = clock_monotonic_seconds() + patience;
    while (length > 0) {
        double left = deadline - clock_monotonic_seconds();
        if (left <= 0) {
            stop(0);
            return err_set(err, "the Python helper was ended after %g s without an answer (see pinch:python_timeout)",
                           patience);
        }
        /* A process that the helper forked may hold the socket open after the helper has died. */
        struct pollfd watched[] = { { helper.socket, POLLIN, 0 }, { helper.proc.reports, POLLIN, 0 } };
        if (poll(watched, ARRAY_LENGTH(watched), left < 60 ? (int)(left * 1000) + 1 : 60000) <= 0)
            continue;
        ssize_t got = watched[0].revents ? TEMP_FAILURE_RETRY(read(helper.socket, bytes, length)) : 0;
        if (got <= 0)
            return lost(err);
        bytes += got;
        length -= (size_t)got;
    }
    return 0;
}

int helper_receive(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    double patience = dict_number(dict_get(job->opts, "pinch"), "python_timeout", PYTHON_TIMEOUT_SECONDS);
    char prefix[LENGTH_PREFIX_SIZE];
    if (receive_bytes(prefix, sizeof prefix, patience, err) < 0)
        return -1;
    size_t length = length_prefix_read(prefix);
    if (length > PYTHON_MESSAGE_MAX) {
        stop(0);
        return err_set(err, "the Python helper sent more than %zu MiB at once", PYTHON_MESSAGE_MAX >> 20);
    }
    char *bytes = arena_zero(arena, length + 1);
    if (receive_bytes(bytes, length, patience, err) < 0)
        return -1;
    if (msgpack_decode(arena, bytes, length, ret, err) == 0)
        return 0;
    stop(0);
    return err_note(err, "reading the Python helper's message");
}
