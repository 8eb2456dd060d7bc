#include "agent/functions/share.h"

#include "agent/daemon/control.h"
#include "agent/session/master.h"
#include "common/log.h"

int share_with_masters(struct job *job, struct arena *arena, struct value *load, struct err *err)
{
    struct value *answer;
    if (job->upstream->ask(job->upstream, arena, dict_text(load, "cmd", ""), load, &answer, err) < 0)
        return -1;
    const struct channel *channel = master_channel(job->upstream);
    if (!channel)
        return 0;
    struct err passing = { .arena = arena };
    struct value *question = control_question(arena, "share");
    dict_set(question, "load", load);
    dict_set_string(question, "master", channel->session->master);
    if (control_ask(arena, job->opts, question, CONTROL_PATIENCE_SECONDS, &answer, &passing) < 0 &&
        passing.kind != ERR_MISSING)
        log_warning("Only the master %s was told: %s", channel->session->master, passing.text);
    return 0;
}
