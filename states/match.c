#include "states/match.h"

#include "common/glob.h"
#include "common/repr.h"
#include "common/text.h"

int match_target(struct job *job, struct arena *arena, const char *type, const struct value *target,
                 const char *delimiter, bool *ret, struct err *err)
{
    const char *id = dict_text(job->opts, "id", "");
    if (text_equal(type, "list"))
        *ret = list_contains_text(value_text(target) ? text_split(arena, target->text, ",") : target, id);
    else if (text_equal(type, "glob") || text_equal(type, "compound"))
        *ret = value_text(target) && glob_match(target->text, id);
    else
        return err_set_kind(err, ERR_UNAVAILABLE, "pinch has no matcher for the target type '%s'", type);
    return 0;
}
