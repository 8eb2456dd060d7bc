/* Reading the lists of globs that limit command lines, and holding a line against them. */
#include "states/facts/command_globs.h"

#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/glob.h"
#include "states/facts/grains/grains.h"
#include "states/facts/pillar.h"
#include "states/host/policy/entries.h"
#include "states/host/policy/policy.h"

static bool any_matches(const struct value *globs, const char *line)
{
    LIST_EACH (glob, globs) {
        if (glob_match(glob->text, line))
            return true;
    }
    return false;
}

/* Salt reads these two lists as config.get does, so the grains or the pillar may give them. */
static int command_globs(struct job *job, const char *setting, const struct value **ret, struct err *err)
{
    *ret = policy_salt_list(setting);
    if (list_length(*ret) > 0)
        return 0;
    struct value *pillar = job->pillar;
    struct value *given = job_grain(job, setting);
    if (!given) {
        /* A daemon's job has what pillar there is, and a scheduled one must not wait for an absent master. */
        if (!job->request && job_pillar(job, &pillar, err) < 0)
            return err_note(err, "the pillar is needed to check %s", setting);
        given = dict_get(pillar, setting);
        if (!given)
            given = dict_get(dict_get(pillar, "master"), setting);
    }
    if (value_truthy(given) && given->type != V_LIST)
        given = list_of_strings(job->arena, value_str(job->arena, given), NULL);
    LIST_EACH (glob, given) {
        if (entry_check_glob(glob, err) < 0)
            return err_note(err, "%s in the grains or the pillar", setting);
    }
    *ret = given;
    return 0;
}

int command_globs_check(struct job *job, const char *line, struct err *err)
{
    const struct value *denied;
    const struct value *allowed;
    if (command_globs(job, "cmd_blacklist_glob", &denied, err) < 0 ||
        command_globs(job, "cmd_whitelist_glob", &allowed, err) < 0)
        return -1;
    if (!any_matches(denied, line) && (list_length(allowed) == 0 || any_matches(allowed, line)))
        return 0;
    log_warning("Refused: cmd_blacklist_glob or cmd_whitelist_glob does not permit a command");
    return err_set_kind(err, ERR_DENIED, "The shell command \"%s\" is not permitted", line);
}
