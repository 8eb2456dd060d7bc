/* Handing a request to the daemon, for the other masters that it serves. */
#include "agent/modules/other_masters.h"

#include "agent/daemon/control.h"
#include "agent/session/master.h"
#include "common/base/log.h"

void copy_to_other_masters(struct job *job, struct arena *arena, struct value *load)
{
    const struct channel *channel = master_channel(job->upstream);
    if (!channel)
        return;
    struct err err = { .arena = arena };
    struct value *question = control_question(arena, "share");
    struct value *answer;
    dict_set(question, "load", load);
    dict_set_string(question, "master", channel->session->master);
    if (control_ask(arena, job->opts, question, CONTROL_PATIENCE_SECONDS, &answer, &err) < 0 && err.kind != ERR_MISSING)
        log_warning("Only the master %s was told: %s", channel->session->master, err.text);
}
