/* Replacing the sdb:// addresses in the settings by what they stand for. */
#include "states/facts/sdb.h"

#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"

#define SCHEME "sdb://"

struct sdb_progress {
    bool at_work;
};

static struct value *member_at(const struct value *container, size_t index)
{
    return container->type == V_LIST ? container->items[index] : container->entries[index].value;
}

static bool is_address(const struct value *value)
{
    return value_is(value, V_STRING) && text_starts_with(value->text, SCHEME);
}

static const char *address_within(const struct value *value, unsigned depth)
{
    const char *found = is_address(value) ? value->text : NULL;
    size_t count = depth < VALUE_DEPTH_MAX ? list_length(value) + dict_length(value) : 0;
    for (size_t index = 0; !found && index < count; index++)
        found = address_within(member_at(value, index), depth + 1);
    return found;
}

const char *sdb_address_within(const struct value *value)
{
    return address_within(value, 0);
}

static int look_up(struct job *job, enum sdb_scope scope, struct value **value, struct err *err)
{
    const char *address = (*value)->text;
    const char *rest = text_after(address, SCHEME);
    const char *profile = arena_copy(job->arena, rest, strcspn(rest, "/"));
    if (!dict_get(dict_get(job->opts, profile), "driver") && !dict_get(dict_get(job->pillar, profile), "driver"))
        return scope == SDB_ALL ? err_set(err, "%s: there is no profile '%s' with a driver", address, profile) : 0;
    struct invocation get = { "sdb.get", list_of_strings(job->arena, address, NULL), NULL, ORIGIN_STATE };
    if (function_call(job, job->arena, &get, value, err) < 0)
        return err_set(err, "reading %s: %s", address, arena_strdup(job->arena, err->text));
    if (is_address(*value))
        return err_set(err, "%s does not name a key", address);
    return 0;
}

static int resolve_member(struct job *job, enum sdb_scope scope, struct value *container, size_t index, unsigned depth,
                          struct err *err)
{
    struct value *member = member_at(container, index);
    if (is_address(member)) {
        if (look_up(job, scope, &member, err) < 0)
            return -1;
        if (container->type == V_LIST)
            list_set(container, index, member);
        else
            dict_put(container, container->entries[index].key, member);
        return 0;
    }
    size_t count = depth < VALUE_DEPTH_MAX ? list_length(member) + dict_length(member) : 0;
    for (size_t inner = 0; inner < count; inner++) {
        if (resolve_member(job, scope, member, inner, depth + 1, err) < 0)
            return -1;
    }
    return 0;
}

int sdb_resolve_settings(struct job *job, enum sdb_scope scope, struct err *err)
{
    struct sdb_progress *progress = JOB_CACHE(job, struct sdb_progress);
    if (progress->at_work || !sdb_address_within(job->opts))
        return 0;
    /* Python is shown the pillar, which may itself read these settings. As in Salt, they come first. */
    struct value *pillar = job->pillar;
    if (!pillar)
        job->pillar = dict_new(job->arena);
    progress->at_work = true;
    int status = 0;
    for (size_t index = 0; status == 0 && index < dict_length(job->opts); index++) {
        if (resolve_member(job, scope, job->opts, index, 0, err) < 0)
            status = err_note(err, "the setting '%s'", value_str(job->arena, job->opts->entries[index].key));
    }
    progress->at_work = false;
    job->pillar = pillar;
    return status;
}
