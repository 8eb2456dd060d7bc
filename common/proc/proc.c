/* The parent's side of a command: its input, its output and its time. */
#include "common/proc/proc.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "common/base/buf.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/os/libexec.h"
#include "common/proc/launch.h"

#define READ_SIZE ((size_t)32 << 10)

struct capture {
    int fd;
    struct buf kept;
    uint64_t dropped;
};

struct streams {
    int theirs[3];
    int input; /* we keep its other end open as well, so writing never raises SIGPIPE */
    const char *unsent;
    size_t unsent_length;
    struct capture captures[2];
};

static void streams_close(struct streams *streams)
{
    for (size_t index = 0; index < ARRAY_LENGTH(streams->theirs); index++)
        fd_close(&streams->theirs[index]);
    fd_close(&streams->input);
    fd_close(&streams->captures[0].fd);
    fd_close(&streams->captures[1].fd);
}

static int open_null(struct err *err)
{
    int fd = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, errno, "open", "/dev/null");
    return fd;
}

static int open_pipe(int *reading, int *writing, const struct launch *launch, struct err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return err_sys(err, errno, "make a pipe", NULL);
    *reading = ends[0];
    *writing = ends[1];
    /* Opening /dev/stdout checks the pipe's owner. */
    if (launch->identity.change && fchown(ends[0], launch->identity.uid, (gid_t)-1) < 0)
        log_debug("The command cannot reopen its own pipes: %m");
    return 0;
}

static int streams_open(struct streams *streams, struct launch *launch, struct err *err)
{
    const struct proc_spec *spec = launch->spec;
    int *theirs = streams->theirs;
    if (value_text(spec->input) && !spec->background) {
        if (open_pipe(&theirs[0], &streams->input, launch, err) < 0)
            return -1;
        fcntl(streams->input, F_SETFL, O_NONBLOCK);
        streams->unsent = spec->input->text;
        streams->unsent_length = spec->input->length;
    } else if ((theirs[0] = open_null(err)) < 0) {
        return -1;
    }
    int outputs = 2;
    if (spec->background)
        outputs = 0;
    else if (spec->merge_stderr)
        outputs = 1;
    launch->fds[0] = theirs[0];
    for (int fd = 1; fd <= 2; fd++) {
        if (fd <= outputs && open_pipe(&streams->captures[fd - 1].fd, &theirs[fd], launch, err) < 0)
            return -1;
        launch->fds[fd] = fd <= outputs ? theirs[fd] : launch->fds[fd - 1];
    }
    return 0;
}

static void send_input(struct streams *streams)
{
    ssize_t sent = write(streams->input, streams->unsent, streams->unsent_length);
    if (sent > 0) {
        streams->unsent += sent;
        streams->unsent_length -= (size_t)sent;
    }
    if (streams->unsent_length == 0)
        fd_close(&streams->input);
}

static size_t capture_read(struct capture *capture, size_t most)
{
    char bytes[READ_SIZE];
    ssize_t length = read(capture->fd, bytes, most < sizeof bytes ? most : sizeof bytes);
    if (length == 0)
        fd_close(&capture->fd);
    if (length <= 0)
        return 0;
    size_t room = PROC_OUTPUT_MAX - capture->kept.length;
    size_t kept = (size_t)length < room ? (size_t)length : room;
    buf_add(&capture->kept, bytes, kept);
    capture->dropped += (size_t)length - kept;
    return (size_t)length;
}

/* Whatever still holds the pipe must neither block nor die of SIGPIPE, also after we are gone. */
static void hand_to_drainer(struct arena *arena, int fd)
{
    struct err err = { .arena = arena };
    struct proc_spec spec = { .cwd = "/", .clean_env = true, .background = true };
    spec.argv = list_of_strings(arena, libexec_path(arena, "pinch-drain"), NULL);
    struct launch launch;
    struct proc drainer;
    if (launch_prepare(arena, &spec, &launch, &err) == 0) {
        launch.fds[0] = fd;
        if (keeper_start(&launch, &drainer, &err) == 0) {
            keeper_wait(&drainer);
            return;
        }
    }
    log_warning("A process that the command left behind loses its output pipe: %s", err.text);
}

/* Takes what is in the pipe now, and no more, since a daemon may be filling it as fast as we read. */
static void capture_finish(struct arena *arena, struct capture *capture)
{
    int waiting = 0;
    if (capture->fd < 0 || ioctl(capture->fd, FIONREAD, &waiting) < 0)
        return;
    for (size_t left = (size_t)waiting; left > 0 && capture->fd >= 0;)
        left -= capture_read(capture, left);
    struct pollfd writers = { .fd = capture->fd };
    if (capture->fd >= 0 && poll(&writers, 1, 0) <= 0)
        hand_to_drainer(arena, capture->fd);
}

static int milliseconds_until(double deadline)
{
    double left = (deadline - clock_monotonic_seconds()) * 1000;
    if (left <= 0)
        return 0;
    if (left < INT_MAX - 1)
        return (int)left + 1;
    return INT_MAX;
}

/* False when the time ran out first. */
static bool pump(struct streams *streams, const struct proc *proc, double timeout)
{
    double deadline = clock_monotonic_seconds() + timeout;
    for (;;) {
        struct pollfd watched[] = {
            { .fd = streams->captures[0].fd, .events = POLLIN },
            { .fd = streams->captures[1].fd, .events = POLLIN },
            { .fd = streams->input, .events = POLLOUT },
            { .fd = proc->reports, .events = POLLIN },
        };
        int wait_ms = timeout > 0 ? milliseconds_until(deadline) : -1;
        poll(watched, ARRAY_LENGTH(watched), wait_ms);
        if (watched[3].revents)
            return true;
        if (wait_ms == 0)
            return false;
        for (size_t index = 0; index < 2; index++) {
            if (watched[index].revents)
                capture_read(&streams->captures[index], READ_SIZE);
        }
        if (watched[2].revents)
            send_input(streams);
    }
}

int proc_run(struct arena *arena, const struct proc_spec *spec, struct proc_result *ret, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    __attribute__((cleanup(streams_close))) struct streams streams = {
        .theirs = { -1, -1, -1 },
        .input = -1,
        .captures = { { .fd = -1, .kept.arena = arena }, { .fd = -1, .kept.arena = arena } },
    };
    _Alignas(16) char stack[KEEPER_STACK_SIZE];
    struct launch launch;
    struct proc proc;
    if (launch_prepare(scratch, spec, &launch, err) < 0 || streams_open(&streams, &launch, err) < 0)
        return -1;
    launch.stack = stack;
    if (keeper_start(&launch, &proc, err) < 0)
        return -1;

    bool timed_out = !pump(&streams, &proc, spec->timeout);
    int status = timed_out ? proc_stop(&proc) : keeper_wait(&proc);
    /* Only now, or the end of the pipes would wake us once more, just before the keeper does. */
    fd_close(&streams.theirs[1]);
    fd_close(&streams.theirs[2]);
    capture_finish(scratch, &streams.captures[0]);
    capture_finish(scratch, &streams.captures[1]);
    *ret = (struct proc_result){
        .pid = proc.pid,
        .status = spec->background ? 0 : status,
        .timed_out = timed_out,
        .out = buf_value(&streams.captures[0].kept),
        .err = buf_value(&streams.captures[1].kept),
        .out_dropped = streams.captures[0].dropped,
        .err_dropped = streams.captures[1].dropped,
    };
    return 0;
}

int proc_start(struct arena *arena, const struct proc_spec *spec, int channel, struct proc *ret, struct err *err)
{
    struct launch launch;
    AUTO_CLOSE int null = open_null(err);
    if (null < 0 || launch_prepare(arena, spec, &launch, err) < 0)
        return -1;
    launch.fds[STDIN_FILENO] = launch.fds[STDOUT_FILENO] = null;
    launch.fds[STDERR_FILENO] = STDERR_FILENO;
    launch.fds[PROC_CHANNEL_FD] = channel;
    return keeper_start(&launch, ret, err);
}
