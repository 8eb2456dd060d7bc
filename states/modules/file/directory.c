/* file.directory. */
#include "states/modules/file/directory.h"

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/vital.h"
#include "states/core/state.h"
#include "states/kit/file/aside.h"
#include "states/kit/file/effects.h"
#include "states/kit/file/entries.h"
#include "states/kit/file/move.h"
#include "states/kit/file/steps.h"
#include "states/modules/file/clean.h"

struct directory_args {
    const char *name;
    const char *backupname;
    struct owner_args owner;
    struct value *recurse;
    struct value *dir_mode;
    struct value *mode;
    struct value *file_mode;
    struct value *exclude_pat;
    struct optional_int max_depth;
    bool makedirs;
    bool clean;
    bool follow_symlinks;
    bool force;
    bool allow_symlink;
    bool children_only;
};

static const struct param directory_params[] = {
    PARAM(directory_args, name, P_ABS_PATH, .required = true, .doc = "The folder."),
    PARAM_GROUP(directory_args, owner, owner_params),
    PARAM(directory_args, dir_mode, P_ANY, .doc = "The folder's mode."),
    PARAM(directory_args, mode, P_ANY, .doc = "The same, unless dir_mode is given."),
    PARAM(directory_args, file_mode, P_ANY, .doc = "The mode of files under `recurse`; by default the folder's."),
    PARAM(directory_args, makedirs, P_BOOL, .doc = "Create missing parent folders."),
    PARAM(directory_args, recurse, P_ANY,
          .doc = "What to enforce below: a list of user, group, mode, ignore_files, ignore_dirs and silent."),
    PARAM(directory_args, max_depth, P_OPTIONAL_INT, .doc = "How many levels `recurse` covers."),
    PARAM(directory_args, children_only, P_BOOL, .doc = "Leave the folder's own owner and mode."),
    PARAM(directory_args, clean, P_BOOL, .doc = "Remove all that no required file state manages."),
    PARAM(directory_args, exclude_pat, P_LIST, .doc = "Paths that `clean` leaves: globs, or E@ and a pattern."),
    PARAM(directory_args, follow_symlinks, P_BOOL, .doc = "Change what links point to, in place of the links."),
    PARAM(directory_args, force, P_BOOL, .doc = "Replace a file or link that is in the way."),
    PARAM(directory_args, backupname, P_OPTIONAL_STRING, .doc = "Move such a file or link here."),
    PARAM(directory_args, allow_symlink, P_BOOL, .fallback = "true", .doc = "Accept a link to a folder."),
    PARAM_WINDOWS_IGNORED,
    PARAM_EXTRAS_IGNORED,
};

/* How one entry's owner and mode change. */
struct entry_change {
    const struct ownership *ownership;
    struct stat status;
    struct value *before;
    struct value *after;
    struct value *report; /* in Salt's words */
};

struct survey {
    struct plan *plan;
    const struct directory_args *args;
    const char *name;
    struct ownership own;
    struct ownership folders;
    struct ownership files;
    struct value *listing;        /* paths to what changes about each */
    struct value *notices;        /* the rest of a dry run's changes */
    struct fs_failures *failures; /* of the entries, under `recurse` or `clean`; or NULL */
    bool silent;
    struct entry_change last_change;
};

static bool recurses(const struct directory_args *args, const char *word)
{
    return list_contains_text(args->recurse, word);
}

static int check_recurse(struct arena *arena, const struct directory_args *args, struct err *err)
{
    if (value_truthy(args->recurse) && !value_is(args->recurse, V_LIST))
        return err_set_kind(err, ERR_USAGE, "\"recurse\" must be formed as a list of strings");
    LIST_EACH (word, args->recurse) {
        if (!list_contains(text_words(arena, "user group mode ignore_files ignore_dirs silent"), word))
            return err_set_kind(err, ERR_USAGE,
                                "Types for \"recurse\" limited to \"user\", \"group\", \"mode\", \"ignore_files\", "
                                "\"ignore_dirs\", \"silent\".");
    }
    if (recurses(args, "ignore_files") && recurses(args, "ignore_dirs"))
        return err_set_kind(err, ERR_USAGE,
                            "Must not specify \"recurse\" options \"ignore_files\" and \"ignore_dirs\" at the same "
                            "time.");
    return 0;
}

static int settle_ownership(struct survey *survey, struct err *err)
{
    const struct directory_args *args = survey->args;
    const struct value *mode = value_is_none(args->dir_mode) ? args->mode : args->dir_mode;
    if (ownership_plan(survey->plan, &args->owner, mode, &survey->own, err) < 0)
        return -1;
    survey->folders = survey->own;
    survey->folders.wanted.has_user &= recurses(args, "user");
    survey->folders.wanted.has_group &= recurses(args, "group");
    survey->files = survey->folders;
    if (mode_parse(survey->plan->arena, args->file_mode, &survey->files.wanted, err) < 0)
        return -1;
    survey->folders.wanted.has_mode &= recurses(args, "mode");
    survey->files.wanted.has_mode &= recurses(args, "mode");
    return 0;
}

/* Most entries of a tree change alike, so each shares the values of the one before it where it can. */
static const struct entry_change *describe_change(struct survey *survey, const struct stat *status,
                                                  const struct ownership *ownership)
{
    struct arena *arena = survey->plan->arena;
    struct entry_change *last = &survey->last_change;
    bool is_alike = ownership == last->ownership && status->st_uid == last->status.st_uid &&
                    status->st_gid == last->status.st_gid && status->st_mode == last->status.st_mode;
    if (ownership != last->ownership)
        last->after = file_value_of_attributes(arena, &ownership->wanted);
    if (!is_alike)
        last->before = file_value_of_status(arena, status);
    /* Under `clean`, an entry's removal is merged into its report, which must then be its own. */
    if (!is_alike || survey->args->clean) {
        last->report = dict_new(arena);
        ownership_report(ownership, status, last->report);
    }
    last->ownership = ownership;
    last->status = *status;
    return last;
}

static void enforce(struct survey *survey, const char *path, const struct stat *status,
                    const struct ownership *ownership, unsigned flags)
{
    struct plan *plan = survey->plan;
    struct fs_attributes unmet = fs_attributes_unmet(&ownership->wanted, status);
    if (!fs_attributes_any(&unmet))
        return;
    path = arena_strdup(plan->arena, path);
    struct step *step;
    if (survey->failures)
        step = plan_set_entry_attributes(plan, survey->failures, path, flags, &ownership->wanted);
    else
        step = plan_set_attributes(plan, path, flags, &ownership->wanted);
    const struct entry_change *change = describe_change(survey, status, ownership);
    step->effects.first->before = change->before;
    step->effects.first->after = change->after;
    /* Salt reports each change twice: under its path, and summed up beside the paths. */
    dict_set(survey->listing, path, change->report);
    if (!survey->silent)
        dict_set(step->changes, path, change->report);
    if (!survey->silent || ownership != &survey->own)
        dict_update(step->changes, change->report);
}

static int enforce_below(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    struct survey *survey = context;
    const struct directory_args *args = survey->args;
    int64_t depth = 1;
    for (const char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/'))
        depth++;
    if (args->max_depth.set && depth > args->max_depth.value)
        return FS_SKIP;
    struct stat target = place->status;
    bool resolves = fs_is_link(place) && fs_peek(place->path, FS_FOLLOW, &target);
    bool is_folder = S_ISDIR(target.st_mode);
    bool follow = resolves && args->follow_symlinks;
    const struct ownership *ownership = is_folder ? &survey->folders : &survey->files;
    if (!recurses(args, is_folder ? "ignore_dirs" : "ignore_files")) {
        if (follow)
            enforce(survey, place->path, &target, ownership, FS_FOLLOW);
        else
            enforce(survey, place->path, &place->status, ownership, FS_NO_FOLLOW);
    }
    return args->max_depth.set && depth == args->max_depth.value ? FS_SKIP : 0;
}

static int plan_cleaning(struct survey *survey, const struct fs_place *folder, struct err *err)
{
    struct plan *plan = survey->plan;
    struct unmanaged unmanaged;
    if (clean_find_unmanaged(plan, folder, NULL, survey->args->exclude_pat, survey->failures, &unmanaged, err) < 0)
        return -1;
    if (unmanaged.all->length == 0)
        return 0;
    struct step *report = plan_remove_entries(plan, survey->failures, unmanaged.topmost);
    LIST_EACH (path, unmanaged.all) {
        struct value *changes = dict_new(plan->arena);
        dict_set_string(changes, "removed", "Removed due to clean");
        dict_put(survey->listing, path, changes);
        if (!survey->silent)
            dict_put(report->changes, path, changes);
    }
    dict_set(report->changes, "removed", unmanaged.topmost);
    plan_comment(plan, "Files cleaned from directory %s", survey->name);
    return 0;
}

/* Hardening may give a system folder to root, or set its modes. No tree means to give one to another user. */
static int check_reach(const struct survey *survey, const struct fs_place *folder, struct err *err)
{
    const struct fs_attributes *below = &survey->files.wanted;
    bool gives_away = below->has_user && below->user != 0;
    bool is_everything = text_equal(folder->real, "/") && fs_attributes_any(below);
    if (gives_away || is_everything)
        return fs_check_expendable(survey->plan->arena, folder, "change all in", err);
    return 0;
}

static int plan_existing(struct survey *survey, const struct fs_place *entry, const struct fs_place *folder,
                         struct err *err)
{
    const struct directory_args *args = survey->args;
    struct plan *plan = survey->plan;
    if (check_reach(survey, folder, err) < 0)
        return -1;
    if (value_truthy(args->recurse) || args->clean)
        survey->failures = ARENA_NEW(plan->arena, struct fs_failures);
    plan_comment(plan, args->children_only ? "Directory %s/* updated" : "Directory %s updated", survey->name);
    /* Given to a user who does not own its folder, a link would look planted, and be refused from then on. */
    if (fs_is_link(entry) && !args->follow_symlinks && survey->own.wanted.user != folder->status.st_uid)
        survey->own.wanted.has_user = false;
    if (!args->children_only && args->follow_symlinks)
        enforce(survey, survey->name, &folder->status, &survey->own, FS_FOLLOW);
    else if (!args->children_only)
        enforce(survey, survey->name, &entry->status, &survey->own, FS_NO_FOLLOW);
    /* The folder itself changes first, and is listed last. */
    struct value *own_changes = dict_remove(survey->listing, survey->name);
    struct fs_visitor visitor = { .enter = enforce_below, .context = survey };
    /* Each entry was checked as it was changed, and those that have appeared since are work for the next run. */
    if (value_truthy(args->recurse) && !plan->is_second_look)
        fs_walk_all(plan->arena, folder, &visitor, survey->failures, err);
    if (own_changes)
        dict_set(survey->listing, survey->name, own_changes);
    if (args->clean && !plan->is_second_look && plan_cleaning(survey, folder, err) < 0)
        return -1;
    if (plan->first && survey->silent)
        dict_set_string(plan_report(plan)->changes, "recursion", "Changes silenced");
    if (survey->failures)
        plan_report_failures(plan, survey->failures);
    return 0;
}

static void plan_new_folder(struct survey *survey)
{
    struct step *step = plan_make_folders(survey->plan, survey->name, &survey->own.wanted);
    dict_set_string(dict_child(survey->listing, survey->name), "directory", "new");
    dict_update(step->changes, survey->listing);
}

static int plan_backup(struct survey *survey, struct err *err)
{
    struct plan *plan = survey->plan;
    const char *backup = path_join(plan->arena, path_dirname(plan->arena, survey->name), survey->args->backupname);
    struct stat status;
    if (fs_peek(backup, FS_NO_FOLLOW, &status)) {
        if (!survey->args->force)
            return err_set(err, "File exists where the backup target %s should go", backup);
        dict_set(survey->notices, "forced",
                 value_printf(plan->arena, "Existing file at backup path %s would be removed", backup));
    }
    plan_move(plan, survey->name, backup, true);
    dict_set(survey->notices, "backup", value_printf(plan->arena, "%s would be renamed to %s", survey->name, backup));
    plan_dry_comment(plan, "%s would be backed up and replaced with a new directory", survey->name);
    return 0;
}

static int plan_making_way(struct survey *survey, bool is_file, struct err *err)
{
    struct plan *plan = survey->plan;
    if (survey->args->backupname)
        return plan_backup(survey, err);
    if (!survey->args->force)
        return err_set(err, "Specified location %s exists and is a %s", survey->name, is_file ? "file" : "symlink");
    const char *what = is_file ? "File" : "Symlink";
    struct step *step = plan_make_way(plan, survey->name);
    dict_set(step->changes, "forced", value_printf(plan->arena, "%s was forcibly replaced", what));
    dict_set(survey->notices, "forced", value_printf(plan->arena, "%s would be forcibly replaced", what));
    return 0;
}

static int plan_folder(struct survey *survey, struct err *err)
{
    const struct directory_args *args = survey->args;
    struct plan *plan = survey->plan;
    FS_PLACE(entry);
    FS_PLACE(target);
    if (fs_locate(plan->arena, survey->name, FS_NO_FOLLOW, &entry, err) < 0)
        return -1;
    bool link_in_the_way = fs_is_link(&entry) && (args->force || !args->allow_symlink);
    if (fs_is_link(&entry) && !link_in_the_way && fs_locate(plan->arena, survey->name, FS_FOLLOW, &target, err) < 0)
        return -1;
    const struct fs_place *folder = target.path ? &target : &entry;
    if (fs_is_folder(folder))
        return plan_existing(survey, &entry, folder, err);
    if (folder->exists && plan_making_way(survey, !link_in_the_way || fs_peek_type(survey->name, S_IFREG), err) < 0)
        return -1;
    if (folder->blocked && !args->makedirs)
        plan_lacks(plan, "No directory to create %s in", survey->name);
    plan_new_folder(survey);
    return 0;
}

/* A dry run lists the changes by path, where a real run also sums them up. */
static int conclude(struct survey *survey)
{
    struct plan *plan = survey->plan;
    if (!plan->first)
        return plan_unchanged(plan, "The directory %s is in the correct state", survey->name);
    struct value *nothing = dict_new(plan->arena);
    for (struct step *step = plan->first; step; step = step->next)
        step->dry_changes = nothing;
    dict_update(survey->notices, survey->listing);
    plan->last->dry_changes = survey->notices;

    struct buf comment = { .arena = plan->arena };
    buf_add_text(&comment, "The following files will be changed:\n");
    DICT_EACH (path, survey->listing) {
        DICT_EACH (change, path->value)
            buf_printf(&comment, "%s: %s - %s\n", path->key->text, change->key->text,
                       value_str(plan->arena, change->value));
    }
    if (!plan->dry_comment)
        plan->dry_comment = buf_text(&comment);
    return 0;
}

static struct survey start_survey(struct plan *plan, const struct directory_args *args)
{
    size_t length = strlen(args->name);
    while (length > 1 && args->name[length - 1] == '/')
        length--;
    return (struct survey){
        .plan = plan,
        .args = args,
        .name = arena_copy(plan->arena, args->name, length),
        .listing = dict_new(plan->arena),
        .notices = dict_new(plan->arena),
        .silent = recurses(args, "silent"),
    };
}

int directory_plan_plain(struct plan *plan, const char *name, const struct ownership *ownership, bool known_absent,
                         struct err *err)
{
    struct directory_args args = { .name = name, .makedirs = true, .allow_symlink = true };
    struct survey survey = start_survey(plan, &args);
    survey.own = *ownership;
    if (known_absent)
        plan_new_folder(&survey);
    else if (plan_folder(&survey, err) < 0)
        return -1;
    return conclude(&survey);
}

static int directory_state(struct plan *plan, const void *bound, struct err *err)
{
    const struct directory_args *args = bound;
    struct survey survey = start_survey(plan, args);
    if (args->max_depth.set && args->clean)
        return err_set_kind(err, ERR_USAGE, "Cannot specify both max_depth and clean");
    if (check_recurse(plan->arena, args, err) < 0 || settle_ownership(&survey, err) < 0 ||
        plan_folder(&survey, err) < 0)
        return -1;
    return conclude(&survey);
}

static const struct state directory_states[] = {
    { "file.directory", directory_state, .signature = SIGNATURE(directory_args, directory_params),
      .doc = "Keep a folder, with its owner and mode and those of what it holds.", .manages = &file_kind },
};
REGISTER_STATES(directory_states);
