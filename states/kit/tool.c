/* Running an administration tool as a step or a query, and wording its failure. */
#include "states/kit/tool.h"

#include "common/base/text.h"

void words_add_option(struct value *argv, const char *option, const char *value)
{
    if (!value)
        return;
    list_add_string(argv, option);
    list_add_string(argv, value);
}

void words_add_if(struct value *argv, bool condition, const char *word)
{
    if (condition)
        list_add_string(argv, word);
}

static struct proc_spec tool_spec(struct arena *arena, const struct value *argv, const char *input)
{
    return (struct proc_spec){ .argv = argv, .input = input ? value_string(arena, input) : NULL, .fixed_locale = true };
}

int tool_run(struct host *host, const struct value *argv, const char *input, struct err *err)
{
    struct proc_spec spec = tool_spec(host->arena, argv, input);
    return host_run_checked(host, &spec, NULL, err);
}

static int run_step(struct host *host, struct step *step, struct err *err)
{
    return host_run_checked(host, step->data, NULL, err);
}

struct step *plan_tool(struct plan *plan, struct effect *effect, const struct value *argv, const char *input)
{
    struct proc_spec *spec = ARENA_NEW(plan->arena, struct proc_spec);
    *spec = tool_spec(plan->arena, argv, input);
    return plan_step(plan, effect, run_step, spec);
}

const char *tool_complaint(struct arena *arena, const struct proc_result *result)
{
    const char *said = text_strip_end(arena, result->err->text);
    if (!*said)
        said = text_strip_end(arena, result->out->text);
    if (*said)
        return said;
    if (result->timed_out)
        return "timed out";
    if (result->status < 0)
        return arena_printf(arena, "ended by signal %d", -result->status);
    return arena_printf(arena, "exit status %d", result->status);
}

static int query(struct job *job, struct arena *arena, const struct value *argv, bool may_fail, const char **ret,
                 struct err *err)
{
    struct proc_result result;
    if (host_query(job, arena, &(struct proc_spec){ .argv = argv }, &result, err) < 0)
        return -1;
    if (result.status < 0 || (result.status > 0 && !may_fail))
        return err_set(err, "%s: %s", list_at(argv, 0)->text, tool_complaint(arena, &result));
    if (ret)
        *ret = text_strip_end(arena, result.out->text);
    return result.status;
}

bool systemd_is_running(void)
{
    return access("/run/systemd/system", F_OK) == 0;
}

/* systemd cannot be asked what it has read, so the value never changes and undo always reloads. */
static int read_nothing(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                        struct err *err)
{
    *ret = value_bool(true);
    return 0;
}

static int reload_again(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    if (systemd_is_running())
        plan_systemd_reload(plan);
    return 0;
}

/* What the running systemd has read of its files. It does not notice by itself that an older file has come back. */
static const struct kind systemd_kind = {
    .name = "systemd",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_nothing,
    .restore = reload_again,
    .resume = reload_again,
};
REGISTER_KIND(systemd_kind);

static struct effect *reload_effect(struct arena *arena)
{
    struct effect *effect = effect_new(arena, &systemd_kind, "units", NULL, NULL);
    effect->reaction = "reload";
    return effect;
}

static struct value *reload_command(struct arena *arena)
{
    return WORDS(arena, "systemctl", "--system", "daemon-reload");
}

int systemd_reload(struct host *host, struct err *err)
{
    if (host_declare(host, reload_effect(host->arena), err) < 0)
        return -1;
    return tool_run(host, reload_command(host->arena), NULL, err);
}

struct step *plan_systemd_reload(struct plan *plan)
{
    struct step *step = plan_tool(plan, reload_effect(plan->arena), reload_command(plan->arena), NULL);
    step->always_acts = true;
    return step;
}

int tool_ask(struct job *job, struct arena *arena, const struct value *argv, const char **ret, struct err *err)
{
    return query(job, arena, argv, false, ret, err);
}

int tool_try(struct job *job, struct arena *arena, const struct value *argv, const char **ret, struct err *err)
{
    return query(job, arena, argv, true, ret, err);
}
