/* What a pass of undo notes as it goes. */
#include "states/modules/pinch/pass.h"

void pass_note_state(struct pass *pass, const struct origin *change)
{
    struct undoing *undoing = pass->undoing;
    undoing->takes_back = true;
    if (!change->state)
        return;
    dict_set(undoing->states, change->state, value_null());
    struct value *number = &(struct value){ .type = V_INT, .integer = change->state_number };
    if (!dict_lookup(undoing->state_numbers, number))
        dict_put(undoing->state_numbers, value_int(undoing->host->arena, change->state_number), value_null());
}

void pass_note_change(struct pass *pass, const struct origin *change, const char *label, const char *what)
{
    dict_set_string(pass->undoing->changes, label, what);
    pass_note_state(pass, change);
    pass_mark(pass, change, MARK_TAKEN_BACK);
}

void pass_note_refusal(struct pass *pass, const struct origin *change, const char *label, const char *reason)
{
    struct undoing *undoing = pass->undoing;
    if (!dict_get(undoing->refused, label))
        dict_set_string(undoing->refused, label, reason);
    undoing->findings[change->index].refusal = dict_text(undoing->refused, label, "");
    /* What was begun may be half done, which the next undo must know. */
    if (progress_of(&undoing->progress, change) != MARK_BEGUN)
        pass_mark(pass, change, MARK_REFUSED);
}

void pass_mark(struct pass *pass, const struct origin *change, enum progress_mark mark)
{
    struct progress *progress = &pass->undoing->progress;
    if (!pass->acts)
        return;
    if (mark == MARK_NOT_NEEDED && progress_of(progress, change) == MARK_BEGUN)
        mark = MARK_TAKEN_BACK;
    progress_set(progress, change, mark);
}

void pass_save(struct pass *pass)
{
    if (pass->acts)
        progress_save(&pass->undoing->progress);
}

bool pass_was_checked(const struct pass *pass, const struct origin *change)
{
    const struct progress *progress = &pass->undoing->progress;
    return progress->saved_at.tv_sec != 0 && progress_of(progress, change) != MARK_REFUSED;
}
