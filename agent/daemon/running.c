/* Asking the daemon, or else the job records, which jobs run. */
#include "agent/daemon/running.h"

#include "agent/daemon/control.h"
#include "agent/daemon/records.h"
#include "common/base/text.h"

static struct value *recorded_jobs(struct arena *arena, const struct value *opts, const char *jid)
{
    struct value *jobs = list_new(arena);
    size_t count;
    const struct record *records = records_read(arena, opts, &count);
    for (const struct record *record = records; record < records + count; record++) {
        if (record->alive && (!jid || text_equal(record->jid, jid)))
            list_add(jobs, record_describe(arena, record->request, record->pid));
    }
    return jobs;
}

int running_jobs(const struct job *job, struct arena *arena, const char *jid, struct value **ret, struct err *err)
{
    struct value *question = control_question(arena, "jobs");
    struct value *all = NULL;
    dict_set_string(question, "jid", jid);
    if (control_ask(arena, job->opts, question, CONTROL_PATIENCE_SECONDS, &all, err) < 0) {
        if (err->kind != ERR_MISSING)
            return err_note(err, "listing the running jobs");
        err_clear(err);
        all = recorded_jobs(arena, job->opts, jid);
    }
    /* As in Salt, the job that asks is not listed. */
    *ret = list_new(arena);
    LIST_EACH (other, all) {
        if (dict_int(other, "pid", 0) != getpid())
            list_add(*ret, other);
    }
    return 0;
}
