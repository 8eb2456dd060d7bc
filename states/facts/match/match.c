/* Choosing the matcher for a type of target, and the simple matchers. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/net/ip.h"
#include "common/text/glob.h"
#include "common/text/regex.h"
#include "states/core/function.h"
#include "states/facts/grains/grains.h"
#include "states/facts/match/matcher.h"
#include "states/facts/pillar.h"
#include "states/host/policy/disabled.h"

static int match_address(const struct matcher *matcher, const char *target)
{
    struct ip wanted;
    struct ip own;
    bool valid = ip_parse(target, &wanted);
    struct ip network = valid ? ip_network(&wanted) : (struct ip){ 0 };
    if (!valid || ip_compare(&network, &wanted) != 0)
        return err_set(matcher->err, "Invalid IP/CIDR target: %s", target);
    const struct value *addresses = job_grain(matcher->job, wanted.version == 4 ? "ipv4" : "ipv6");
    LIST_EACH (address, addresses) {
        if (value_text(address) && ip_parse(address->text, &own) && ip_contains(&wanted, &own))
            return 1;
    }
    return 0;
}

/* Only the grain that is asked about is computed. */
static int match_grain(const struct matcher *matcher, const char *target, const char *delimiter,
                       enum comparison comparison)
{
    if (grains_file_check(matcher->job, matcher->err) < 0)
        return -1;
    const char *name = text_split(matcher->arena, target, delimiter)->items[0]->text;
    struct value *grains = text_equal(name, "*") ? job_grains(matcher->job) : dict_new(matcher->arena);
    struct value *grain = job_grain(matcher->job, name);
    if (grain)
        dict_set(grains, name, grain);
    return match_data(matcher, grains, target, delimiter, comparison);
}

static int match_pillar(const struct matcher *matcher, const char *target, const char *delimiter,
                        enum comparison comparison)
{
    struct value *pillar;
    if (job_whole_pillar(matcher->job, &pillar, matcher->err) < 0)
        return -1;
    return match_data(matcher, pillar, target, delimiter, comparison);
}

/* Against what data.update has stored. */
static int match_stored(const struct matcher *matcher, const char *target)
{
    struct arena *arena = matcher->arena;
    struct value *parts = text_split(arena, target, ":");
    struct value *stored;
    struct invocation invocation = { "data.get", list_of_strings(arena, parts->items[0]->text, NULL), NULL,
                                     ORIGIN_STATE };
    if (parts->length < 2)
        return 0;
    if (function_call(matcher->job, arena, &invocation, &stored, matcher->err) < 0)
        return -1;
    const char *pattern = parts->items[1]->text;
    LIST_EACH (member, stored) {
        if (glob_match(text_lower(arena, pattern), text_lower(arena, value_str(arena, member))))
            return 1;
    }
    return dict_get(stored, pattern) || (value_text(stored) && glob_match(pattern, stored->text));
}

static int match_list(const struct matcher *matcher, const struct value *target)
{
    return list_contains_text(value_text(target) ? text_split(matcher->arena, target->text, ",") : target, matcher->id);
}

int match_by_type(const struct matcher *matcher, const char *type, const struct value *target, const char *delimiter)
{
    const char *text = value_str(matcher->arena, target ? target : value_null());
    delimiter = text_is_empty(delimiter) ? ":" : delimiter;
    /* Salt goes by the matcher's file, such as grain_match. */
    if (policy_disables("disable_matchers", type) ||
        policy_disables("disable_matchers", text_concat(matcher->arena, type, "_match", NULL)))
        return err_set(matcher->err, "the setting 'disable_matchers' turns the matcher '%s' off", type);
    if (text_equal(type, "glob"))
        return value_text(target) && glob_match(text, matcher->id);
    if (text_equal(type, "list"))
        return match_list(matcher, target);
    if (text_equal(type, "pcre"))
        return regex_test(text, 0, REGEX_MATCH, matcher->id, matcher->err);
    if (text_equal(type, "compound"))
        return match_compound(matcher, target);
    if (text_equal(type, "nodegroup"))
        return match_nodegroup(matcher, text);
    if (text_equal(type, "ipcidr"))
        return match_address(matcher, text);
    if (text_equal(type, "data"))
        return match_stored(matcher, text);
    if (text_equal(type, "grain") || text_equal(type, "grain_pcre"))
        return match_grain(matcher, text, delimiter, text_equal(type, "grain") ? COMPARE_GLOB : COMPARE_REGEX);
    if (text_equal(type, "pillar") || text_equal(type, "pillar_pcre"))
        return match_pillar(matcher, text, delimiter, text_equal(type, "pillar") ? COMPARE_GLOB : COMPARE_REGEX);
    if (text_equal(type, "pillar_exact"))
        return match_pillar(matcher, text, delimiter, COMPARE_EXACT);
    return err_set_kind(matcher->err, ERR_UNAVAILABLE, "pinch has no matcher for the target type '%s'", type);
}

int match_target(struct job *job, struct arena *arena, const char *type, const struct value *target,
                 const char *delimiter, bool *ret, struct err *err)
{
    struct matcher matcher = { job, arena, dict_text(job->opts, "id", ""), err };
    int matched = match_by_type(&matcher, type, target, delimiter);
    if (matched < 0)
        return -1;
    *ret = matched;
    return 0;
}
