/* supervisorctl's command lines and answers. */
#include "states/modules/supervisord/supervisor.h"

#include <sys/stat.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "states/kit/cached_query.h"
#include "states/kit/tool.h"

#define STATUS_SOME_STOPPED 3

const struct param supervisor_params[] = {
    PARAM(supervisor, user, P_OPTIONAL_STRING, .doc = "Who runs supervisorctl."),
    PARAM(supervisor, conf_file, P_OPTIONAL_STRING, .doc = "supervisord's configuration file."),
    PARAM(supervisor, bin_env, P_OPTIONAL_STRING, .doc = "supervisorctl, or a virtualenv that has it."),
};

int supervisor_name(struct arena *arena, const char *given, const char **ret, struct err *err)
{
    if (!*given || *given == '-' || strpbrk(given, TEXT_WHITESPACE))
        return err_set_kind(err, ERR_USAGE, "'%s' is not the name of a process or group of supervisord", given);
    *ret = text_ends_with(given, ":*") ? arena_copy(arena, given, strlen(given) - 1) : given;
    return 0;
}

const char *supervisor_group(struct arena *arena, const char *name)
{
    return arena_copy(arena, name, strcspn(name, ":"));
}

static struct proc_spec command(struct arena *arena, const struct supervisor *supervisor, const char *verb,
                                const char *name)
{
    const char *program = supervisor->bin_env ? supervisor->bin_env : "supervisorctl";
    if (supervisor->bin_env && fs_peek_type(path_join(arena, program, "."), S_IFDIR))
        program = path_join(arena, program, "bin/supervisorctl");
    struct value *argv = WORDS(arena, program);
    words_add_option(argv, "-c", supervisor->conf_file);
    list_add_string(argv, verb);
    words_add_if(argv, name != NULL, name);
    /* supervisorctl prefers a supervisord.conf in the working folder. */
    return (struct proc_spec){ .argv = argv, .user = supervisor->user, .cwd = "/", .fixed_locale = true };
}

int supervisor_status_text(struct job *job, struct arena *arena, const struct supervisor *supervisor,
                           bool may_be_cached, const char **ret, struct err *err)
{
    struct proc_spec spec = command(arena, supervisor, "status", NULL);
    struct proc_result result;
    if (may_be_cached && cached_query(job, arena, &spec, STATUS_SOME_STOPPED, &result, err) < 0)
        return -1;
    if (!may_be_cached && host_query(job, arena, &spec, &result, err) < 0)
        return -1;
    *ret = text_strip_end(arena, result.out->text);
    /* Before version 4, supervisorctl exits with 0 also when it prints the URL that it cannot reach. */
    bool is_unreached = text_starts_with(*ret, "unix://") || text_starts_with(*ret, "http://");
    if (is_unreached || (result.status != 0 && result.status != STATUS_SOME_STOPPED))
        return err_set_kind(err, ERR_MISSING, "supervisorctl status: %s", tool_complaint(arena, &result));
    return 0;
}

static bool stands_for(struct arena *arena, const char *name, const char *process)
{
    if (text_equal(name, "all") || text_equal(name, process))
        return true;
    const char *rest = text_after(name, supervisor_group(arena, process));
    return text_equal(rest, "") || text_equal(rest, ":");
}

struct value *supervisor_parse_status(struct arena *arena, const char *text, const char *name)
{
    struct value *processes = dict_new(arena);
    const struct value *lines = text_lines(arena, text, strlen(text));
    LIST_EACH (line, lines) {
        const struct value *words = text_words(arena, line->text);
        if (words->length < 2 || !stands_for(arena, name, list_at(words, 0)->text))
            continue;
        const struct value *state = list_at(words, 1);
        const char *reason = strstr(line->text + list_at(words, 0)->length, state->text) + state->length;
        struct value *process = dict_child(processes, list_at(words, 0)->text);
        dict_set_string(process, "state", state->text);
        dict_set_string(process, "reason", text_strip(arena, reason));
        dict_set(process, "line", line);
    }
    return processes;
}

int supervisor_processes(struct job *job, struct arena *arena, const struct supervisor *supervisor, const char *name,
                         struct value **ret, struct err *err)
{
    const char *text;
    if (supervisor_status_text(job, arena, supervisor, true, &text, err) < 0)
        return -1;
    *ret = supervisor_parse_status(arena, text, name);
    return 0;
}

struct value *processes_in(struct arena *arena, const struct value *processes, const char *states)
{
    const struct value *wanted = text_words(arena, states);
    struct value *names = list_new(arena);
    DICT_EACH (process, processes) {
        if (list_contains(wanted, dict_get(process->value, "state")))
            list_add(names, process->key);
    }
    return names;
}

int supervisor_reread(struct job *job, struct arena *arena, const struct supervisor *supervisor, const char **ret,
                      struct err *err)
{
    struct proc_spec spec = command(arena, supervisor, "reread", NULL);
    struct proc_result result;
    if (cached_query(job, arena, &spec, 0, &result, err) < 0)
        return -1;
    if (result.status != 0)
        return err_set(err, "supervisorctl reread: %s", tool_complaint(arena, &result));
    *ret = text_strip_end(arena, result.out->text);
    return 0;
}

int supervisor_run(struct host *host, const struct supervisor *supervisor, const char *verb, const char *name,
                   const char **ret, struct err *err)
{
    struct proc_spec spec = command(host->arena, supervisor, verb, name);
    struct proc_result result;
    if (host_run_checked(host, &spec, &result, err) < 0)
        return -1;
    if (ret)
        *ret = text_strip_end(host->arena, result.out->text);
    return 0;
}

struct order {
    struct supervisor supervisor;
    const char *verb, *name;
};

static int run_order(struct host *host, struct step *step, struct err *err)
{
    const struct order *order = step->data;
    return supervisor_run(host, &order->supervisor, order->verb, order->name, NULL, err);
}

struct step *plan_supervisor(struct plan *plan, const struct supervisor *supervisor, struct effect *effect,
                             const char *verb, const char *name)
{
    struct order *order = ARENA_NEW(plan->arena, struct order);
    *order = (struct order){ *supervisor, verb, name };
    return plan_step(plan, effect, run_order, order);
}
