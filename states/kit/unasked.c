/* The step that stands for a state whose server a rehearsal does not ask. */
#include "states/kit/unasked.h"

static int refuse(struct host *host, struct step *step, struct err *err)
{
    return err_set(err, "%s", step->plan->dry_comment);
}

int plan_unasked(struct plan *plan, const struct kind *live_kind, const char *name, const char *server)
{
    plan_step(plan, effect_new(plan->arena, live_kind, name, NULL, NULL), refuse, NULL);
    plan_dry_comment(plan, "A rehearsal does not ask %s. A dry run tells whether %s would change.", server, name);
    return 0;
}
