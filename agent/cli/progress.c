/* The run observer that draws the line of progress. */
#include "agent/cli/progress.h"

#include <sys/ioctl.h>

#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/fs/private.h"
#include "states/engine/run.h"
#include "states/job/conceal/conceal.h"

#define ERASE_LINE "\r\033[K"
#define USUAL_WIDTH 80

struct progress {
    bool enabled, shown;
};

void progress_enable(struct job *job)
{
    if (!isatty(STDERR_FILENO) || text_equal(getenv("TERM"), "dumb"))
        return;
    /* A job in the shell's background must not draw over what is being typed. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    JOB_CACHE(job, struct progress)->enabled = foreground < 0 || foreground == getpgrp();
}

static void draw(struct job *job, const char *line)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(job->arena);
    struct err err = { .arena = scratch };
    const char *text = arena_printf(scratch, ERASE_LINE "%s", line);
    fs_write_all(STDERR_FILENO, text, strlen(text), "the terminal", &err);
    JOB_CACHE(job, struct progress)->shown = *line;
    log_set_console_eraser(*line ? ERASE_LINE : "");
}

void progress_clear(struct job *job)
{
    if (JOB_CACHE(job, struct progress)->shown)
        draw(job, "");
}

/* A line that wraps could not be erased, so any character beyond ASCII counts as a wide one. */
static const char *fit_to_terminal(struct arena *arena, const char *text)
{
    struct winsize size;
    int room = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : USUAL_WIDTH;
    struct buf line = { .arena = arena };
    for (size_t at = 0, length = strlen(text); at < length && room > 2;) {
        uint32_t character = utf8_next(text, length, &at);
        bool is_control = character < ' ' || (character >= 0x7F && character < 0xA0) || utf8_is_stray_byte(character);
        utf8_add(&line, is_control ? ' ' : character);
        room -= character < 0x80 ? 1 : 2;
    }
    return buf_text(&line);
}

static void show_state(struct state_run *run, const struct value *low)
{
    if (run->outer || !JOB_CACHE(run->job, struct progress)->enabled)
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(run->arena);
    size_t number = dict_length(run->results) + 1, total = list_length(run->chunks);
    const char *line = arena_printf(scratch, "[%zu/%zu] %s.%s %s", number, total > number ? total : number,
                                    dict_text(low, "state", ""), dict_text(low, "fun", ""),
                                    concealed_text(scratch, value_str(scratch, dict_get(low, "__id__"))));
    draw(run->job, fit_to_terminal(scratch, line));
}

static const struct run_observer progress_observers[] = {
    { "progress", .state_begin = show_state },
};
REGISTER_RUN_OBSERVERS(progress_observers);
