#include "states/host/spawn.h"

#include "common/buf.h"
#include "common/log.h"
#include "common/repr.h"
#include "common/text.h"
#include "common/utf8.h"

/* How much of a failed program's output its error quotes, from the end. */
#define QUOTED_OUTPUT_MAX 8192

static const char *program_name(struct arena *arena, const struct proc_spec *spec)
{
    return list_length(spec->argv) > 0 ? value_str(arena, list_at(spec->argv, 0)) : "";
}

static int spawn(struct job *job, struct arena *arena, struct proc_spec spec, struct proc_result *ret, struct err *err)
{
    const struct spawn_scope *scope = spawn_scope(job);
    if (!spec.user)
        spec.user = scope->user;
    log_debug("Running %s", program_name(arena, &spec));
    return proc_run(arena, &spec, ret, err);
}

int host_run(struct host *host, const struct proc_spec *spec, struct proc_result *ret, struct err *err)
{
    host->job->host_changes++;
    return spawn(host->job, host->arena, *spec, ret, err);
}

static const char *last_words(struct arena *arena, const struct proc_result *result)
{
    const char *text = text_strip(arena, result->err->text);
    if (!*text)
        text = text_strip(arena, result->out->text);
    size_t length = strlen(text);
    size_t skipped = length > QUOTED_OUTPUT_MAX ? length - QUOTED_OUTPUT_MAX : 0;
    struct buf words = { .arena = arena };
    buf_add_text(&words, skipped ? ": ..." : length ? ": " : "");
    utf8_add_repaired(&words, text + skipped, length - skipped);
    return buf_text(&words);
}

int host_run_checked(struct host *host, const struct proc_spec *spec, struct proc_result *ret, struct err *err)
{
    struct proc_result result;
    if (host_run(host, spec, &result, err) < 0)
        return -1;
    if (ret)
        *ret = result;
    if (result.status == 0 && !result.timed_out)
        return 0;
    const char *program = program_name(host->arena, spec), *words = last_words(host->arena, &result);
    if (result.timed_out)
        return err_set(err, "%s timed out after %g seconds%s", program, spec->timeout, words);
    if (result.status < 0)
        return err_set(err, "%s was ended by signal %d (%s)%s", program, -result.status, strsignal(-result.status),
                       words);
    return err_set(err, "%s exited with %d%s", program, result.status, words);
}

int host_query(struct job *job, struct arena *arena, const struct proc_spec *spec, struct proc_result *ret,
               struct err *err)
{
    struct proc_spec query = *spec;
    query.fixed_locale = true;
    if (spawn(job, arena, query, ret, err) < 0)
        return -1;
    if (ret->out_dropped > 0)
        return err_set(err, "%s printed more than %zu MiB", program_name(arena, spec), PROC_OUTPUT_MAX >> 20);
    return 0;
}

int host_start(struct job *job, struct arena *arena, const struct proc_spec *spec, int channel, struct proc *ret,
               struct err *err)
{
    return proc_start(arena, spec, channel, ret, err);
}
