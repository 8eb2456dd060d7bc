/* Describing what a step does to files. */
#include "states/kit/file/effects.h"

#include "common/fs/path.h"

struct value *file_value_of_attributes(struct arena *arena, const struct fs_attributes *attributes)
{
    struct value *value = dict_new(arena);
    if (attributes->has_user)
        dict_set_int(value, "uid", attributes->user);
    if (attributes->has_group)
        dict_set_int(value, "gid", attributes->group);
    if (attributes->has_mode)
        dict_set_int(value, "mode", attributes->mode);
    return value;
}

struct value *file_value_of_status(struct arena *arena, const struct stat *status)
{
    struct fs_attributes attributes = fs_attributes_of(status);
    return file_value_of_attributes(arena, &attributes);
}

struct value *file_value_of_contents(struct arena *arena, const struct value *contents)
{
    if (!contents)
        return value_null();
    struct value *value = dict_new(arena);
    dict_set(value, "contents", (struct value *)contents);
    return value;
}

struct step *plan_file_step(struct plan *plan, step_action *action, const void *data)
{
    return plan_check(plan, action, data);
}

struct effect *step_changes_file(struct step *step, const char *path, unsigned flags, enum gate_scope scope)
{
    struct effect *effect = effect_on_file(step->plan->arena, path, flags, scope);
    step_also(step, effect);
    return effect;
}

void step_removes_file(struct step *step, const char *path)
{
    step_changes_file(step, path, FS_NO_FOLLOW, GATE_TREE)->after = value_null();
}

void step_makes_parents(struct step *step, const char *path)
{
    struct arena *arena = step->plan->arena;
    struct value *missing = list_new(arena);
    struct stat status;
    const char *folder = path_dirname(arena, path);
    while (missing->length < FS_DEPTH_MAX && !fs_peek(folder, FS_FOLLOW, &status) && errno == ENOENT) {
        list_add_string(missing, folder);
        folder = path_dirname(arena, folder);
    }
    for (size_t index = missing->length; index > 0; index--)
        step_changes_file(step, missing->items[index - 1]->text, FS_FOLLOW, GATE_ENTRY)->before = value_null();
}
