/* Choosing a program's sandbox, from what its state, the calls around that, and the host's policy ask. */
#include "common/base/log.h"
#include "common/base/text.h"
#include "states/host/policy/policy.h"
#include "states/host/spawn.h"

struct spawn_scope *spawn_scope(struct job *job)
{
    return JOB_CACHE(job, struct spawn_scope);
}

struct spawn_scope spawn_scope_confine(struct job *job, const struct value *sandbox)
{
    struct spawn_scope *scope = spawn_scope(job);
    struct spawn_scope outer = *scope;
    if (!value_is_none(sandbox)) {
        struct value *sandboxes = list_new(job->arena);
        list_extend(sandboxes, outer.sandboxes);
        list_add(sandboxes, value_copy(job->arena, sandbox));
        scope->sandboxes = sandboxes;
    }
    return outer;
}

struct spawn_scope spawn_scope_enter(struct job *job, const struct value *declaration)
{
    struct spawn_scope outer = spawn_scope_confine(job, dict_get(declaration, "sandbox"));
    const char *user = dict_text(declaration, "runas", NULL);
    if (!text_is_empty(user))
        spawn_scope(job)->user = user;
    return outer;
}

int spawn_scope_check(struct job *job, struct arena *arena, struct err *err)
{
    const struct value *sandboxes = spawn_scope(job)->sandboxes;
    struct sandbox sandbox;
    LIST_EACH (given, sandboxes) {
        if (sandbox_parse(arena, given, &sandbox, err) < 0)
            return err_note(err, "sandbox");
    }
    return 0;
}

/* An inner choice replaces `default` or `off`, and cannot loosen anything stricter. */
static int requested_sandbox(const struct value *sandboxes, struct arena *arena, struct sandbox *ret, struct err *err)
{
    struct sandbox chosen = { .level = SANDBOX_DEFAULT };
    struct sandbox inner;
    LIST_EACH (given, sandboxes) {
        if (sandbox_parse(arena, given, &inner, err) < 0 || sandbox_resolve(arena, &inner, true, err) < 0)
            return err_note(err, "sandbox");
        chosen = chosen.level == SANDBOX_STRICT ? sandbox_narrow(arena, &chosen, &inner) : inner;
    }
    *ret = chosen;
    return 0;
}

int spawn_sandbox(struct job *job, struct arena *arena, struct sandbox *ret, struct err *err)
{
    const struct value *sandboxes = spawn_scope(job)->sandboxes;
    struct sandbox requested;
    struct sandbox least = policy_min_sandbox();
    if (requested_sandbox(sandboxes, arena, &requested, err) < 0)
        return -1;
    if (sandbox_resolve(arena, &least, false, err) < 0)
        return err_note(err, "min_sandbox");
    struct sandbox sandbox = sandbox_narrow(arena, &requested, &least);
    if (sandboxes) {
        const char *asked = sandbox_describe(arena, &requested);
        const char *given = sandbox_describe(arena, &sandbox);
        if (!text_equal(asked, given))
            log_warning("Refused: The host's policy raises the sandbox %s to %s (min_sandbox)", asked, given);
    }
    if (sandbox.level == SANDBOX_STRICT && policy_guard_sandbox(job, arena, &sandbox, err) < 0)
        return -1;
    *ret = sandbox;
    return 0;
}
