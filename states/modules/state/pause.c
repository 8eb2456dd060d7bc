/* state.pause and its kin, which leave marks that another job's run obeys. */
#include "states/engine/pause.h"
#include "common/base/text.h"
#include "common/codec/msgpack.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "states/core/function.h"
#include "states/host/turn.h"

enum variant {
    PAUSE,
    RESUME,
    SOFT_KILL
};

struct mark_args {
    const char *jid;
    const char *state_id;
    int64_t duration;
};

static const struct param mark_params[] = {
    PARAM(mark_args, jid, P_STRING, .required = true, .doc = "The job."),
    PARAM(mark_args, state_id, P_STRING, .fallback = PAUSE_EVERY_STATE,
          .doc = "The ID to stop before; by default the next."),
};

static const struct param pause_params[] = {
    PARAM_GROUP(mark_args, jid, mark_params),
    PARAM(mark_args, duration, P_INT, .doc = "Seconds after which the run goes on by itself."),
};

static int state_mark(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct mark_args *args = bound;
    if (turn_take(call->job, pause_path(call->job, call->arena, args->jid), err) < 0)
        return -1;
    struct value *marks = pause_read_marks(call->job, call->arena, args->jid);
    struct value *mark = dict_child(marks, args->state_id);
    if (call->function->variant == SOFT_KILL)
        dict_set_bool(mark, "kill", true);
    else if (call->function->variant == RESUME && text_equal(args->state_id, PAUSE_EVERY_STATE))
        dict_clear(marks);
    else if (call->function->variant == RESUME)
        dict_remove(marks, args->state_id);
    else if (args->duration > 0)
        dict_set_int(mark, "duration", args->duration);
    struct buf packed = { .arena = call->arena };
    msgpack_encode(&packed, marks);
    if (fs_make_folders(pause_folder(call->job, call->arena), 0700, err) < 0)
        return -1;
    return fs_save_private(pause_path(call->job, call->arena, args->jid), packed.data, packed.length, 0600, false, err);
}

static const struct param list_params[] = {
    PARAM(mark_args, jid, P_STRING, .doc = "The job; by default all."),
};

static int state_get_pauses(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct mark_args *args = bound;
    struct value *jids = NULL;
    if (fs_list_folder(call->arena, pause_folder(call->job, call->arena), &jids, err) < 0 && err->kind != ERR_MISSING)
        return -1;
    *ret = dict_new(call->arena);
    LIST_EACH (jid, jids) {
        if (!args->jid || value_is_text(jid, args->jid))
            dict_put(*ret, jid, pause_read_marks(call->job, call->arena, jid->text));
    }
    return 0;
}

static const struct function pause_functions[] = {
    { "state.pause", state_mark, SIGNATURE(mark_args, pause_params), .variant = PAUSE,
      .doc = "Hold a job's run before a state." },
    { "state.resume", state_mark, SIGNATURE(mark_args, mark_params), .variant = RESUME,
      .doc = "Let a held run go on." },
    { "state.soft_kill", state_mark, SIGNATURE(mark_args, mark_params), .variant = SOFT_KILL,
      .doc = "End a job's run before a state, with its results so far." },
    { "state.get_pauses", state_get_pauses, SIGNATURE(mark_args, list_params),
      .doc = "Return where jobs are to be held or ended." },
};
REGISTER_FUNCTIONS(pause_functions);
