/* Ways to look at the host that neither fail nor hang. */
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/fs/read.h"
#include "states/facts/grains/groups.h"
#include "states/host/spawn.h"

#define PROBE_FILE_MAX ((size_t)16 << 20)

const char *probe_file(struct arena *arena, const char *path)
{
    struct err err = { .arena = arena };
    struct value *content;
    if (fs_read_file(arena, path, PROBE_FILE_MAX, &content, &err) < 0)
        return NULL;
    char *text = arena_copy(arena, content->text, content->length);
    for (char *nul = text; (nul = memchr(nul, '\0', content->length - (size_t)(nul - text)));)
        *nul = ' ';
    return text_strip(arena, text);
}

struct value *probe_lines(struct arena *arena, const char *path)
{
    const char *text = probe_file(arena, path);
    return text ? text_lines(arena, text, strlen(text)) : NULL;
}

bool probe_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

const char *probe_tool(struct arena *arena, const char *program)
{
    const struct value *folders = text_split(arena, PROC_SYSTEM_PATH, ":");
    LIST_EACH (folder, folders) {
        const char *path = arena_printf(arena, "%s/%s", folder->text, program);
        if (access(path, X_OK) == 0)
            return path;
    }
    return NULL;
}

struct probe_failures {
    unsigned count;
};

void probe_failed(struct job *job, const char *cause)
{
    log_warning("Some grains are missing: %s", cause);
    JOB_CACHE(job, struct probe_failures)->count++;
}

unsigned probe_failure_count(struct job *job)
{
    return JOB_CACHE(job, struct probe_failures)->count;
}

const char *probe_run(struct job *job, const char *command)
{
    struct value *argv = text_words(job->arena, command);
    const char *path = probe_tool(job->arena, argv->items[0]->text);
    if (!path)
        return NULL;
    list_set(argv, 0, value_string(job->arena, path));
    struct proc_spec spec = { argv, .cwd = "/", .timeout = GRAINS_TOOL_SECONDS };
    struct proc_result result;
    struct err err = { .arena = job->arena };

    /* A grain must not depend on the user or sandbox of whichever state reads it first. */
    struct spawn_scope outer = *spawn_scope(job);
    *spawn_scope(job) = (struct spawn_scope){ 0 };
    int status = host_query(job, job->arena, &spec, &result, &err);
    *spawn_scope(job) = outer;
    if (status < 0) {
        probe_failed(job, err.text);
        return NULL;
    }
    if (result.timed_out)
        probe_failed(job, arena_printf(job->arena, "'%s' took more than %d seconds", command, GRAINS_TOOL_SECONDS));
    if (result.status == 0 && !result.timed_out)
        return text_strip(job->arena, result.out->text);
    return NULL;
}
