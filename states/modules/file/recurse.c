/* file.recurse: a plan of its own for each folder, file and link, so that one failure does not stop the others. */
#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/core/second_look.h"
#include "states/core/state.h"
#include "states/kit/file/aside.h"
#include "states/kit/file/backup.h"
#include "states/kit/file/effects.h"
#include "states/kit/file/entries.h"
#include "states/kit/file/steps.h"
#include "states/modules/file/clean.h"
#include "states/modules/file/directory.h"
#include "states/modules/file/links.h"
#include "states/modules/file/managed_file.h"

struct recurse_args {
    struct selection_args selection;
    struct owner_args owner;
    struct value *dir_mode;
    struct value *file_mode;
    struct value *sym_mode;
    struct value *mode;
    bool clean;
    bool replace;
    bool create;
    bool force_symlinks;
    struct source_template template;
    struct file_options options;
    struct value *extras;
};

static const struct param recurse_params[] = {
    PARAM_GROUP(recurse_args, selection, selection_params),
    PARAM_GROUP(recurse_args, owner, owner_params),
    PARAM(recurse_args, dir_mode, P_ANY, .doc = "The mode of folders."),
    PARAM(recurse_args, file_mode, P_ANY, .doc = "The mode of files, or `keep` for each source's."),
    PARAM(recurse_args, sym_mode, P_ANY, .doc = "The mode of folders that are made for a link."),
    PARAM(recurse_args, mode, P_ANY, .doc = "Refused: give file_mode and dir_mode."),
    PARAM(recurse_args, clean, P_BOOL, .doc = "Remove all that neither the source nor a required file state has."),
    PARAM(recurse_args, replace, P_BOOL, .fallback = "true", .doc = "False keeps the content of existing files."),
    PARAM(recurse_args, create, P_BOOL, .fallback = "true", .doc = "False leaves missing files missing."),
    PARAM(recurse_args, force_symlinks, P_BOOL, .doc = "Replace what is in the way of a link."),
    PARAM_GROUP(recurse_args, template, source_template_params),
    PARAM_GROUP(recurse_args, options, file_option_params),
    PARAM_IGNORED(keep_source, "Files of the tree stay in the cache."),
    PARAM_IGNORED(makedirs, "Missing parent folders are always created."),
    PARAM(recurse_args, extras, P_KEYWORDS, .doc = "More variables for the templates."),
};

struct recursion {
    struct plan *plan;
    const struct recurse_args *args;
    const char *name;
    struct ownership files;
    struct ownership folders;
    bool root_is_new;
    struct buf dry_notes;
    struct buf failures;
    struct fs_failures uncleaned;
};

/* Fills the part's plan. `source` is what the selection has for the path. */
typedef int part_planner(struct recursion *recursion, struct plan *plan, const char *path, struct value *source,
                         struct err *err);

struct part {
    struct recursion *recursion;
    part_planner *planner;
    const char *path;
    struct value *source;
    /* Kept only for a template, which must be rendered once. The others are planned again, to spare memory. */
    struct plan *plan;
};

static void add_note(struct buf *notes, const char *title, const char *text)
{
    buf_printf(notes, "%s#### %s ####\n%s", notes->length > 0 ? "\n\n" : "", title, text);
}

static int part_state(struct plan *plan, const void *bound, struct err *err)
{
    const struct part *part = bound;
    return part->planner(part->recursion, plan, part->path, part->source, err);
}

static int make_part_plan(struct part *part, struct err *err)
{
    const struct plan *whole = part->recursion->plan;
    part->plan = plan_new(whole->job, arena_scratch(whole->arena), whole->low);
    part->plan->state = whole->state;
    return plan_make(part->plan, part_state, part, err);
}

static void drop_part_plan(struct part *part)
{
    arena_free(part->plan->arena);
    part->plan = NULL;
}

static int apply_part(struct host *host, struct step *step, struct err *err);

/* Of the step that makes the folder itself. A new folder has nothing to clean. */
static bool is_only_change(const struct step *step)
{
    return step->next->action != apply_part;
}

static int apply_part(struct host *host, struct step *step, struct err *err)
{
    struct part *part = step->data;
    struct err own = { .arena = host->arena };
    struct outcome outcome;
    if (part->plan || make_part_plan(part, &own) == 0)
        outcome = plan_apply_and_look_again(part->plan, part_state, part);
    else
        outcome = plan_failure(part->plan, &own);
    if (outcome.verdict == VERDICT_FAILED)
        add_note(&part->recursion->failures, part->path, outcome.comment);
    /* As in Salt, the making of the folder itself is reported only when there is nothing else to report. */
    bool is_new_root = part->recursion->root_is_new && text_equal(part->path, part->recursion->name);
    if (outcome.changes->length > 0 && (!is_new_root || is_only_change(step)))
        dict_set(step->changes, part->path, value_copy(step->plan->arena, outcome.changes));
    LIST_EACH (warning, outcome.warnings)
        plan_warn(step->plan, "%s", warning->text);
    drop_part_plan(part);
    return 0;
}

/* The part's plan is soon freed, so the step gets a copy of its first effect on the path itself. */
static void copy_effect(struct step *step, const struct part *part)
{
    for (const struct step *inner = part->plan->first; inner; inner = inner->next) {
        for (const struct effect *effect = inner->effects.first; effect; effect = effect->next) {
            if (effect->thing.kind != &file_kind || !text_equal(effect->thing.name, part->path))
                continue;
            unsigned flags = effect->paths->links == EFFECT_LINK_ITSELF ? FS_NO_FOLLOW : FS_FOLLOW;
            struct effect *copy = step_changes_file(step, part->path, flags, effect->paths->scope);
            if (value_is(effect->before, V_NULL))
                copy->before = value_null();
            return;
        }
    }
}

static void add_part(struct part *part)
{
    struct recursion *recursion = part->recursion;
    struct plan *plan = recursion->plan;
    struct outcome outcome = plan_describe(part->plan);
    if (outcome.if_provided)
        outcome = *outcome.if_provided;
    struct part *kept = ARENA_NEW(plan->arena, struct part);
    struct step *step = plan_file_step(plan, apply_part, kept);
    /* A part that the policy refuses has no effect, and a dry run goes on to list the others. */
    if (outcome.verdict == VERDICT_FAILED)
        plan->dry_verdict = VERDICT_FAILED;
    else
        copy_effect(step, part);
    step->dry_changes = dict_new(plan->arena);
    if (outcome.changes->length > 0)
        dict_set(step->dry_changes, part->path, value_copy(plan->arena, outcome.changes));
    add_note(&recursion->dry_notes, part->path, outcome.comment);
    part->plan->changes = dict_new(part->plan->arena);
    if (text_is_empty(recursion->args->template.engine))
        drop_part_plan(part);
    *kept = *part;
}

static void plan_part(struct recursion *recursion, part_planner *planner, const struct entry *item)
{
    struct part part = { .recursion = recursion, .planner = planner, .path = item->key->text, .source = item->value };
    struct err err = { .arena = recursion->plan->arena };
    plan_manages(recursion->plan, &file_kind, part.path, NULL);
    if (make_part_plan(&part, &err) < 0) {
        add_note(&recursion->failures, part.path, err.text);
        add_note(&recursion->dry_notes, part.path, err.text);
        recursion->plan->dry_verdict = VERDICT_FAILED;
    } else if (part.plan->first) {
        add_part(&part);
        return;
    }
    drop_part_plan(&part);
}

/* For what `clean` is about to remove. */
static int plan_wanted_backups(const struct recursion *recursion, struct plan *plan, const char *path, struct err *err)
{
    if (!backup_is_wanted(plan->job, recursion->args->options.backup))
        return 0;
    return plan_backups(plan, path, err);
}

static int plan_folder(struct recursion *recursion, struct plan *plan, const char *path, struct value *source,
                       struct err *err)
{
    struct stat status;
    bool displaces = recursion->args->clean && fs_peek(path, FS_FOLLOW, &status) && !S_ISDIR(status.st_mode);
    if (displaces) {
        if (plan_wanted_backups(recursion, plan, path, err) < 0)
            return -1;
        plan_make_way(plan, path);
        plan_dry_comment(plan, "Replacing %s with a directory", path);
    }
    return directory_plan_plain(plan, path, &recursion->folders, displaces, err);
}

static int plan_file(struct recursion *recursion, struct plan *plan, const char *path, struct value *url,
                     struct err *err)
{
    static const struct source_checks no_checks;
    const struct recurse_args *args = recursion->args;
    struct managed_file *file = ARENA_NEW(plan->arena, struct managed_file);
    struct source_file *fetched = ARENA_NEW(plan->arena, struct source_file);
    *file = (struct managed_file){
        .name = path,
        .options = &args->options,
        .ownership = recursion->files,
        .makedirs = true,
        .folders = recursion->folders.wanted,
        .source = fetched,
        .checks = &no_checks,
    };
    FS_PLACE(place);
    if (managed_locate(plan, file, &place, err) < 0) {
        if (err->errnum != EISDIR || !args->clean || !args->replace)
            return -1;
        err_clear(err);
        if (plan_wanted_backups(recursion, plan, path, err) < 0)
            return -1;
        plan_make_way(plan, path);
        place.exists = false;
    }
    if (!place.exists && !args->create)
        return 0;
    if (place.exists && !args->replace)
        return managed_plan_attributes(plan, file, &place, err);
    if (source_fetch(plan->job, plan->arena, &(struct source){ .url = url }, fetched, err) < 0 ||
        managed_take_source(plan, file, args->file_mode, &args->template, args->extras, err) < 0)
        return err_note(err, "Unable to manage file");
    return managed_plan(plan, file, &place, err);
}

static int plan_link(struct recursion *recursion, struct plan *plan, const char *path, struct value *target,
                     struct err *err)
{
    struct symlink_args *link = ARENA_NEW(plan->arena, struct symlink_args);
    *link = (struct symlink_args){
        .name = path,
        .target = value_text(target) ? target->text : "",
        .owner = recursion->args->owner,
        .mode = recursion->args->sym_mode,
        .force = recursion->args->force_symlinks,
        .makedirs = true,
    };
    return symlink_state(plan, link, err);
}

static int report_failures(struct host *host, struct step *step, struct err *err)
{
    const struct recursion *recursion = step->data;
    if (recursion->failures.length > 0)
        return err_set(err, "%s", text_strip(host->arena, recursion->failures.data));
    return 0;
}

static int plan_cleaning(struct recursion *recursion, const struct fs_place *root, const struct selection *selection,
                         struct err *err)
{
    struct plan *plan = recursion->plan;
    const struct value *exclude = recursion->args->selection.exclude_pat;
    struct unmanaged unmanaged;
    if (clean_find_unmanaged(plan, root, selection, exclude, &recursion->uncleaned, &unmanaged, err) < 0)
        return -1;
    if (unmanaged.all->length == 0 || recursion->failures.length > 0)
        return 0;
    LIST_EACH (path, unmanaged.topmost) {
        if (plan_wanted_backups(recursion, plan, path->text, err) < 0)
            return -1;
    }
    struct step *step = plan_remove_entries(plan, &recursion->uncleaned, unmanaged.topmost);
    dict_set(step->changes, "removed", unmanaged.topmost);
    step->dry_changes = dict_new(plan->arena);
    add_note(&recursion->dry_notes, "removed", text_join(plan->arena, unmanaged.all, "\n"));
    return 0;
}

static int plan_tree(struct recursion *recursion, const struct selection *selection, struct err *err)
{
    struct plan *plan = recursion->plan;
    FS_PLACE(root);
    if (fs_locate(plan->arena, recursion->name, FS_FOLLOW, &root, err) < 0)
        return -1;
    if (root.exists && !fs_is_folder(&root))
        return err_set(err, "The path %s exists and is not a directory", recursion->args->selection.name);
    recursion->root_is_new = !root.exists;
    if (!root.exists && selection->folders->length == 0)
        dict_set(selection->folders, recursion->name, value_null());

    /* Sorted, so that a folder comes before those in it. */
    struct value *folders = dict_keys(plan->arena, selection->folders);
    list_sort(folders);
    LIST_EACH (folder, folders)
        plan_part(recursion, plan_folder, &(struct entry){ .key = folder });
    DICT_EACH (file, selection->files)
        plan_part(recursion, plan_file, file);
    DICT_EACH (link, selection->links)
        plan_part(recursion, plan_link, link);
    /* Before `clean`, since what that removes may be the old version of a file that could not be written. */
    if (plan->first || recursion->failures.length > 0)
        plan_check(plan, report_failures, recursion);
    if (!recursion->args->clean)
        return 0;
    return plan_cleaning(recursion, &root, selection, err);
}

/* Each part has had its own second look. */
static int look_no_further(struct plan *plan, const void *unused, struct err *err)
{
    return 0;
}

static int recurse_state(struct plan *plan, const void *bound, struct err *err)
{
    const struct recurse_args *args = bound;
    struct recursion *recursion = ARENA_NEW(plan->arena, struct recursion);
    *recursion = (struct recursion){
        .plan = plan,
        .args = args,
        .name = path_normal(plan->arena, args->selection.name),
        .dry_notes.arena = plan->arena,
        .failures.arena = plan->arena,
    };
    if (args->mode)
        return err_set_kind(err, ERR_USAGE,
                            "'mode' is not allowed in 'file.recurse'. Please use 'file_mode' and 'dir_mode'.");
    if (managed_check_extras(plan, &args->template, args->extras, err) < 0)
        return -1;
    const struct value *file_mode = mode_is_keep(args->file_mode) ? NULL : args->file_mode;
    struct selection selection;
    if (ownership_plan(plan, &args->owner, file_mode, &recursion->files, err) < 0 ||
        ownership_plan(plan, &args->owner, args->dir_mode, &recursion->folders, err) < 0)
        return -1;
    if (selection_make(plan->job, plan->arena, &args->selection, plan_saltenv(plan), &selection, err) < 0)
        return err_note(err, "Recurse failed");
    if (plan_tree(recursion, &selection, err) < 0)
        return -1;
    plan->dry_comment = text_strip(plan->arena, buf_text(&recursion->dry_notes));
    plan->second_look = look_no_further;
    plan_report_failures(plan, &recursion->uncleaned);
    plan_comment(plan, "Recursively updated %s", args->selection.name);
    return plan_unchanged(plan, "The directory %s is in the correct state", args->selection.name);
}

static const struct state recurse_states[] = {
    { "file.recurse", recurse_state, .signature = SIGNATURE(recurse_args, recurse_params),
      .doc = "Keep a folder filled from a folder of the state tree.", .manages = &file_kind },
};
REGISTER_STATES(recurse_states);
