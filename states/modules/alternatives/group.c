/* Reading a group from the tool's record, and bringing it back to what that said. */
#include "states/modules/alternatives/group.h"

#include <limits.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/kit/edit/document.h"
#include "states/kit/file/steps.h"
#include "states/kit/tool.h"

#define LINK_FOLDER "/etc/alternatives"

/* Debian's and Red Hat's tools keep the same kind of record, but only Debian's can print all of it. */
static const char *const record_folders[] = { "/var/lib/dpkg/alternatives", "/var/lib/alternatives",
                                              "/etc/alternatives-admindir" };

const char *alternatives_current_path(struct arena *arena, const char *name)
{
    char target[PATH_MAX] = "";
    ssize_t length = readlink(path_join(arena, LINK_FOLDER, name), target, sizeof target - 1);
    return length > 0 ? arena_strdup(arena, target) : NULL;
}

static const char *next_line(struct document *record, size_t *index)
{
    return *index < document_lines(record)->length ? document_line(record, (*index)++)->text : "";
}

/* Red Hat's tool writes "@FAMILY@PRIORITY SERVICE", where only the priority is always there. */
static void parse_priority(struct value *choice, const char *line)
{
    struct arena *arena = choice->arena;
    const struct value *parts = text_split(arena, line, "@");
    if (*line == '@' && parts->length == 3) {
        dict_set(choice, "family", parts->items[1]);
        line = parts->items[2]->text;
    }
    dict_set_string(choice, "priority", arena_copy(arena, line, strcspn(line, " ")));
    if (strchr(line, ' '))
        dict_set_string(choice, "initscript", strchr(line, ' ') + 1);
}

/* The mode, the link, and a name and link for each slave; then for each choice its path, priority and slaves. */
static int parse_record(struct document *record, struct value *group, struct err *err)
{
    size_t index = 0;
    const char *mode = next_line(record, &index);
    if (!text_equal(mode, "auto") && !text_equal(mode, "manual"))
        return err_set(err, "%s is damaged: it starts with neither auto nor manual", record->path);
    dict_set_string(group, "mode", mode);
    dict_set_string(group, "link", next_line(record, &index));
    struct value *slaves = dict_child(group, "slaves");
    for (const char *name = next_line(record, &index); *name; name = next_line(record, &index))
        dict_set_string(slaves, name, next_line(record, &index));
    struct value *choices = dict_child(group, "choices");
    for (const char *path = next_line(record, &index); *path; path = next_line(record, &index)) {
        struct value *choice = dict_child(choices, path);
        parse_priority(choice, next_line(record, &index));
        struct value *own = dict_child(choice, "slaves");
        DICT_EACH (slave, slaves) {
            const char *target = next_line(record, &index);
            if (*target)
                dict_set_string(own, slave->key->text, target);
        }
    }
    return 0;
}

int alternatives_read(struct arena *arena, const char *name, struct value **ret, struct err *err)
{
    *ret = value_null();
    if (!*name || strpbrk(name, "/" TEXT_WHITESPACE))
        return err_set_kind(err, ERR_USAGE, "'%s' is not the name of a group of alternatives", name);
    for (size_t index = 0; index < ARRAY_LENGTH(record_folders); index++) {
        struct document *record;
        const char *path = path_join(arena, record_folders[index], name);
        if (document_read(arena, path, DOCUMENT_MAY_BE_MISSING, &record, err) < 0)
            return -1;
        if (record->stored->length == 0)
            continue;
        *ret = dict_new(arena);
        dict_set_string(*ret, "path", alternatives_current_path(arena, name));
        return parse_record(record, *ret, err);
    }
    return 0;
}

struct effect *alternatives_effect(struct arena *arena, const char *name, const char *link, const char *chosen)
{
    struct value *before = dict_new(arena);
    dict_set_string(before, "path", alternatives_current_path(arena, name));
    struct effect *effect = effect_new(arena, &alternative_kind, name, before, NULL);
    if (chosen) {
        effect->after = dict_new(arena);
        dict_set_string(effect->after, "path", chosen);
    }
    effect_writes_link(effect, path_join(arena, LINK_FOLDER, name));
    effect_writes_link(effect, link);
    for (size_t index = 0; index < ARRAY_LENGTH(record_folders); index++)
        effect_writes(effect, path_join(arena, record_folders[index], name));
    return effect;
}

void alternatives_add_slaves(struct value *argv, const struct value *group, const char *path)
{
    const struct value *choice = dict_get(dict_get(group, "choices"), path);
    words_add_option(argv, "--family", dict_text(choice, "family", NULL));
    words_add_option(argv, "--initscript", dict_text(choice, "initscript", NULL));
    DICT_EACH (slave, dict_get(choice, "slaves")) {
        words_add_option(argv, "--slave", dict_text(dict_get(group, "slaves"), slave->key->text, ""));
        list_add_string(argv, slave->key->text);
        list_add_string(argv, slave->value->text);
    }
}

static int read_thing(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                      struct err *err)
{
    return alternatives_read(arena, thing->name, ret, err);
}

static void plan_command(struct plan *plan, const struct restoration *restoration, struct value *argv)
{
    list_insert(argv, 0, value_string(plan->arena, ALTERNATIVES_PROGRAM));
    const char *link = dict_text(restoration->earlier, "link", dict_text(restoration->now, "link", NULL));
    plan_tool(plan, alternatives_effect(plan->arena, restoration->thing.name, link, NULL), argv, NULL);
}

static void plan_choice(struct plan *plan, const struct restoration *restoration)
{
    const char *name = restoration->thing.name;
    const char *path = dict_text(restoration->earlier, "path", NULL);
    const struct value *choices = dict_get(restoration->earlier, "choices");
    bool is_registered = path && dict_get(choices, path);
    /* Also before --auto, which keeps the current one among those of equal priority. */
    if (is_registered)
        plan_command(plan, restoration, WORDS(plan->arena, "--set", name, path));
    if (value_is_text(dict_get(restoration->earlier, "mode"), "auto"))
        plan_command(plan, restoration, WORDS(plan->arena, "--auto", name));
    /* Somebody had pointed the link elsewhere by hand. */
    if (path && !is_registered)
        plan_make_symlink(plan, path_join(plan->arena, LINK_FOLDER, name), path, NULL);
}

static int restore_thing(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    const char *name = restoration->thing.name;
    const struct value *earlier = restoration->earlier;
    const struct value *choices = dict_get(restoration->now, "choices");
    const char *link = dict_text(earlier, "link", "");
    bool same_link = text_equal(link, dict_text(restoration->now, "link", NULL));
    DICT_EACH (choice, dict_get(earlier, "choices")) {
        const struct value *current = dict_lookup(choices, choice->key);
        if (same_link && current && value_equal(current, choice->value))
            continue;
        const char *priority = dict_text(choice->value, "priority", "");
        struct value *argv = WORDS(plan->arena, "--install", link, name, choice->key->text, priority);
        alternatives_add_slaves(argv, earlier, choice->key->text);
        plan_command(plan, restoration, argv);
    }
    DICT_EACH (choice, choices) {
        if (!dict_lookup(dict_get(earlier, "choices"), choice->key))
            plan_command(plan, restoration, WORDS(plan->arena, "--remove", name, choice->key->text));
    }
    plan_choice(plan, restoration);
    return 0;
}

const struct kind alternative_kind = {
    .name = "alternative",
    .inverse = INVERSE_RESTORE,
    .read = read_thing,
    .restore = restore_thing,
};
REGISTER_KIND(alternative_kind);
