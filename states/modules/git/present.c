/* git.present, which keeps a repository that starts empty. */
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"
#include "states/modules/git/git.h"

struct present_args {
    const char *name;
    const char *template;
    const char *separate_git_dir;
    const char *shared;
    bool force;
    bool bare;
    struct git_access access;
};

static const struct param present_params[] = {
    PARAM(present_args, name, P_ABS_PATH, .required = true, .doc = "The folder."),
    PARAM(present_args, force, P_BOOL, .doc = "Empty a folder that is no repository."),
    PARAM(present_args, bare, P_BOOL, .fallback = "true", .doc = "Make it without a working tree."),
    PARAM(present_args, template, P_STRING, .doc = "A folder of files for the new repository."),
    PARAM(present_args, separate_git_dir, P_STRING,
          .doc = "Where to keep the repository, apart from its working tree."),
    PARAM(present_args, shared, P_STRING, .doc = "Who else may use it, as in git init --shared."),
    PARAM_GROUP(present_args, access, git_access_params),
};

static int init_step(struct host *host, struct step *step, struct err *err)
{
    const struct present_args *args = step->data;
    struct git git;
    if (git_open_planned(&git, step->plan, &args->access, NULL, err) < 0)
        return -1;
    struct value *words = GIT_WORDS(&git, "init");
    words_add_if(words, args->bare, "--bare");
    words_add_option(words, "--template", args->template);
    words_add_option(words, "--separate-git-dir", args->separate_git_dir);
    if (args->shared)
        list_add(words, value_printf(host->arena, "--shared=%s", text_lower(host->arena, args->shared)));
    git.replaces = args->force && fs_peek_type(args->name, S_IFDIR);
    if (git_make_repository(&git, host, words, args->name) < 0)
        return -1;
    if (!git.replaces || !args->shared)
        return 0;
    /* Sharing also sets the mode of the folder itself. */
    list_add_string(words, args->name);
    return git_run(&git, host, words);
}

static void describe(struct plan *plan, const struct present_args *args, bool forced)
{
    const char *kind = args->bare ? "bare " : "";
    struct value *done = list_new(plan->arena);
    git_add_sentence(done, "Initialized %srepository in %s", kind, args->name);
    if (args->template)
        git_add_sentence(done, "Template directory set to %s", args->template);
    if (args->separate_git_dir)
        git_add_sentence(done, "Gitdir set to %s", args->separate_git_dir);
    plan->comment = git_paragraph(done);
    if (forced)
        plan_dry_comment(plan,
                         "Target directory %s exists. Since force=True, the contents of %s would be deleted, and a "
                         "%srepository would be initialized in its place.",
                         args->name, args->name, kind);
    else
        plan_dry_comment(plan, "New %srepository would be created", kind);
}

static int git_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct present_args *args = bound;
    if (fs_access(path_join(plan->arena, args->name, args->bare ? "HEAD" : ".git"), F_OK) == 0)
        return 0;
    struct value *entries;
    if (!args->force && fs_list_folder(plan->arena, args->name, &entries, err) == 0 && entries->length > 0)
        return err_set(err,
                       "Target '%s' exists, is non-empty, and is not a git repository. Set the 'force' option to True "
                       "to remove this directory's contents and proceed with initializing a repository",
                       args->name);
    int forced = git_check_room(plan, args->name, args->force, err);
    if (forced < 0)
        return -1;
    struct effect *effect = git_effect(plan->arena, args->name, value_null(), git_position(plan->arena, NULL, NULL));
    /* git runs in the root folder, so that is where a relative path starts. */
    if (args->separate_git_dir)
        effect_writes(effect,
                      arena_printf(plan->arena, "/%s", args->separate_git_dir + strspn(args->separate_git_dir, "/")));
    effect->is_irreversible = args->separate_git_dir || git_replaces_files(plan->arena, args->name);
    struct step *step = plan_step(plan, effect, init_step, args);
    dict_set_string(step->changes, "new", args->name);
    if (forced)
        dict_set_bool(step->changes, "forced init", true);
    describe(plan, args, forced);
    return 0;
}

static const struct state present_states[] = {
    { "git.present", git_present, .signature = SIGNATURE(present_args, present_params), .manages = &git_kind,
      .doc = "Keep a repository, which starts empty." },
};
REGISTER_STATES(present_states);
