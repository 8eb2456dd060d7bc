/* Finding the package or state that made each path, and choosing which paths are only counted. */
#include "states/rehearse/groups.h"

#include "common/base/text.h"
#include "common/fs/path.h"

/* It holds NAME.list, NAME.postinst and so on. A name may end in ":ARCHITECTURE". */
#define DPKG_INFO "/var/lib/dpkg/info/"

static const char *package_of_info_file(struct arena *arena, const char *path)
{
    const char *name = text_after(path, DPKG_INFO);
    const char *end = name ? strrchr(name, '.') : NULL;
    if (!end)
        return NULL;
    if (strchr(name, ':'))
        end = strchr(name, ':');
    return arena_copy(arena, name, (size_t)(end - name));
}

bool survey_wants_content(const char *path)
{
    return text_starts_with(path, DPKG_INFO) && text_ends_with(path, ".list");
}

void survey_take_content(struct survey *survey, const char *path, const struct value *content)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(survey->owners->arena);
    struct value *package = value_string(survey->owners->arena, package_of_info_file(scratch, path));
    const struct value *lines = text_lines(scratch, content->text, content->length);
    LIST_EACH (line, lines)
        dict_set(survey->owners, line->text, package);
}

static const char *package_of(const struct survey *survey, struct arena *arena, const char *path)
{
    const char *package = dict_text(survey->owners, path, NULL);
    /* A package may name /lib for what lands in /usr/lib. */
    if (!package && text_starts_with(path, "/usr/"))
        package = dict_text(survey->owners, path + strlen("/usr"), NULL);
    return package ? package : package_of_info_file(arena, path);
}

static const char *state_at(const struct value *timeline, int64_t time)
{
    size_t low = 0;
    size_t high = list_length(timeline);
    while (low < high) {
        size_t middle = low + ((high - low) / 2);
        if (dict_int(timeline->items[middle], "until", 0) < time)
            low = middle + 1;
        else
            high = middle;
    }
    return dict_text(list_at(timeline, low), "id", NULL);
}

static const char *state_above(struct arena *arena, const struct value *named, const char *path)
{
    while (!dict_get(named, path) && !text_equal(path, "/"))
        path = path_dirname(arena, path);
    return dict_text(named, path, NULL);
}

/* A removed path has no time. It goes with the state that names a folder above it, if there is one. */
static const char *group_of(const struct survey *survey, struct arena *arena, const struct entry *found,
                            const struct value *named, const struct value *timeline)
{
    const char *path = found->key->text;
    const char *package = package_of(survey, arena, path);
    if (package)
        return text_concat(arena, "pkg:", package, NULL);
    const char *state;
    if (dict_get(found->value, "time"))
        state = state_at(timeline, dict_int(found->value, "time", 0));
    else
        state = state_above(arena, named, path);
    return state ? text_concat(arena, "state:", state, NULL) : "other";
}

/* A change to a configuration that the host has already is what a rehearsal is read for. */
static bool stays_listed(const struct entry *found, const struct value *named)
{
    return dict_lookup(named, found->key) ||
           (path_below(found->key->text, "/etc") && value_is_text(dict_get(found->value, "change"), "changed"));
}

struct value *groups_form(const struct survey *survey, const struct value *named, const struct value *timeline,
                          struct value *grouped)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(grouped->arena);
    struct value *groups = dict_new(grouped->arena);
    if (dict_length(survey->paths) <= GROUPS_LISTED_MAX)
        return groups;
    struct value *members = dict_new(scratch);
    DICT_EACH (found, survey->paths) {
        if (!stays_listed(found, named))
            list_add(dict_child_list(members, group_of(survey, scratch, found, named, timeline)), found->key);
    }
    struct value *names = dict_keys(scratch, members);
    list_sort(names);
    LIST_EACH (name, names) {
        const struct value *paths = dict_lookup(members, name);
        if (!text_starts_with(name->text, "pkg:") && paths->length <= GROUPS_LISTED_PER_STATE_MAX)
            continue;
        struct value *counts = dict_child(groups, name->text);
        dict_set_int(counts, "created", 0);
        dict_set_int(counts, "changed", 0);
        dict_set_int(counts, "removed", 0);
        LIST_EACH (path, paths) {
            const char *change = dict_text(dict_lookup(survey->paths, path), "change", "");
            dict_set_int(counts, change, dict_int(counts, change, 0) + 1);
            dict_set(grouped, path->text, value_null());
        }
    }
    return groups;
}
