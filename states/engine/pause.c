/* Storing the marks that pause or end a run, and obeying them. */
#include "states/engine/pause.h"

#include <math.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/codec/msgpack.h"
#include "common/fs/read.h"
#include "states/job/opts.h"

#define POLL_SECONDS 0.2
#define MARKS_SIZE_MAX ((size_t)1 << 20)

const char *pause_folder(const struct job *job, struct arena *arena)
{
    return arena_printf(arena, "%s/state_pause", opts_text(job->opts, "cachedir"));
}

const char *pause_path(const struct job *job, struct arena *arena, const char *jid)
{
    return arena_printf(arena, "%s/%s", pause_folder(job, arena), text_replace(arena, jid, "/", "_"));
}

struct value *pause_read_marks(const struct job *job, struct arena *arena, const char *jid)
{
    struct err err = { .arena = arena };
    struct value *packed;
    struct value *marks;
    if (fs_read_file(arena, pause_path(job, arena, jid), MARKS_SIZE_MAX, &packed, &err) < 0 ||
        msgpack_decode(arena, packed->text, packed->length, &marks, &err) < 0 || !value_is(marks, V_DICT))
        return dict_new(arena);
    return marks;
}

bool pause_lets_pass(struct job *job, struct arena *arena, const char *id)
{
    for (double started = clock_monotonic_seconds(); job->request; clock_sleep(POLL_SECONDS)) {
        AUTO_ARENA struct arena *scratch = arena_scratch(arena);
        const struct value *marks = pause_read_marks(job, scratch, job->jid);
        const struct value *mark = dict_get(marks, id);
        if (!mark)
            mark = dict_get(marks, PAUSE_EVERY_STATE);
        if (dict_get(mark, "kill"))
            return false;
        if (!mark || clock_monotonic_seconds() - started > dict_number(mark, "duration", INFINITY))
            break;
    }
    return true;
}

void pause_forget(struct job *job, struct arena *arena)
{
    if (job->request)
        unlink(pause_path(job, arena, job->jid));
}
