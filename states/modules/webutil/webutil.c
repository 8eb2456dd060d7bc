/* Users in a web server's password file. htpasswd makes and checks the hashes, and pinch edits the file. */
#include <unistd.h>

#include "common/base/text.h"
#include "common/proc/proc.h"
#include "states/job/conceal/conceal.h"
#include "states/job/module.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

#define STATUS_MISMATCH 3
/* The letters of htpasswd's options that choose a hash and its cost. */
#define HASH_OPTIONS "mBdpsCr0123456789"
#define NO_RUNAS "pinch edits the file as itself. Set its owner with file.managed."

struct user_args {
    const char *name, *password, *file, *options;
    bool force, update, all_results;
};

static int read_users(struct arena *arena, const struct user_args *args, struct document **ret, struct err *err)
{
    if (!*args->name || strpbrk(args->name, ":\r\n"))
        return err_set_kind(err, ERR_USAGE, "a user's name must not be empty, or hold a colon or a line break");
    return document_read(arena, args->file, DOCUMENT_MAY_BE_MISSING, ret, err);
}

/* The hash on that line, or NULL when the line is not the user's. */
static const char *hash_at(struct document *document, size_t index, const char *user)
{
    const char *rest = text_after(document_line(document, index)->text, user);
    return rest ? text_after(rest, ":") : NULL;
}

/* The first that the file has for the user, as that is the one that servers use; or NULL. */
static const char *stored_hash(struct document *document, const char *user)
{
    const char *hash = NULL;
    for (size_t index = 0; !hash && index < document_lines(document)->length; index++)
        hash = hash_at(document, index, user);
    return hash;
}

static int ask_htpasswd(struct job *job, struct arena *arena, const struct value *argv, const char *password,
                        struct proc_result *ret, struct err *err)
{
    if (!password)
        return err_set_kind(err, ERR_USAGE, "a password is required");
    if (check_one_line("the password", password, err) < 0)
        return -1;
    struct proc_spec spec = { .argv = argv, .input = value_printf(arena, "%s\n", password) };
    return host_query(job, arena, &spec, ret, err);
}

/* Returns 1, 0 or -1. */
static int has_password(struct job *job, struct document *document, const struct user_args *args, struct err *err)
{
    struct arena *arena = document->arena;
    const char *hash = stored_hash(document, args->name);
    if (!hash)
        return 0;
    /* htpasswd can store plain text, but cannot verify it. */
    if (strchr(args->options, 'p'))
        return text_equal(hash, args->password);
    struct proc_result result;
    if (ask_htpasswd(job, arena, WORDS(arena, "htpasswd", "-iv", "--", args->file, args->name), args->password, &result,
                     err) < 0)
        return -1;
    if (result.status != 0 && result.status != STATUS_MISMATCH)
        return err_set(err, "checking a password in %s: %s", args->file, tool_complaint(arena, &result));
    return result.status == 0;
}

static int make_line(struct plan *plan, const struct user_args *args, const char **ret, struct err *err)
{
    struct arena *arena = plan->arena;
    /* -c would empty the file, and -b put the password on the command line. */
    const char *options = text_replace(arena, text_replace(arena, args->options, "c", ""), "b", "");
    if (options[strspn(options, HASH_OPTIONS)])
        return err_set_kind(err, ERR_USAGE, "options must be letters that choose htpasswd's hash, such as B, not '%s'",
                            args->options);
    struct value *argv = WORDS(arena, "htpasswd", text_concat(arena, "-ni", options, NULL), "--", args->name);
    struct proc_result result;
    if (ask_htpasswd(plan->job, arena, argv, args->password, &result, err) < 0)
        return -1;
    *ret = arena_copy(arena, result.out->text, strcspn(result.out->text, "\n"));
    const char *colon = strchr(*ret, ':');
    if (result.status != 0 || !colon)
        return err_set(err, "hashing the password of %s: %s", args->name, tool_complaint(arena, &result));
    conceal_secret(plan->job, colon + 1);
    return 0;
}

static struct step *plan_saving(struct plan *plan, struct document *document, const char *user, const char *doing)
{
    struct step *step = plan_save_document(plan, document, NULL);
    dict_set_bool(step->changes, user, true);
    plan_comment(plan, "%s password for user %s", doing, user);
    return step;
}

static int user_exists(struct plan *plan, const void *bound, struct err *err)
{
    const struct user_args *args = bound;
    if (args->password)
        conceal_secret(plan->job, args->password);
    struct document *document;
    if (read_users(plan->arena, args, &document, err) < 0)
        return -1;
    plan_manages(plan, &file_kind, args->file, NULL);
    const char *old_hash = stored_hash(document, args->name);
    if (old_hash && !args->force) {
        int is_right = args->update ? has_password(plan->job, document, args, err) : 1;
        if (is_right != 0)
            return is_right < 0 ? -1 : plan_unchanged(plan, "User already known");
    }
    const char *line;
    if (make_line(plan, args, &line, err) < 0)
        return -1;
    if (old_hash)
        conceal_secret(plan->job, old_hash);
    else
        document_append_line(document, line);
    for (size_t index = 0; old_hash && index < document_lines(document)->length; index++) {
        if (hash_at(document, index, args->name))
            document_replace_line(document, index, line);
    }
    plan_saving(plan, document, args->name, old_hash ? "Updating" : "Adding")->always_acts = args->force;
    plan_dry_comment(plan, "User '%s' is set to be added to htpasswd file", args->name);
    return 0;
}

static int user_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct user_args *args = bound;
    struct document *document;
    if (read_users(plan->arena, args, &document, err) < 0)
        return -1;
    plan_manages(plan, &file_kind, args->file, NULL);
    if (!stored_hash(document, args->name))
        return plan_unchanged(plan, "User already not in file");
    for (size_t index = document_lines(document)->length; index-- > 0;) {
        const char *hash = hash_at(document, index, args->name);
        if (!hash)
            continue;
        conceal_secret(plan->job, hash);
        list_remove(document_lines(document), index);
    }
    plan_saving(plan, document, args->name, "Deleting");
    plan_dry_comment(plan, "User '%s' is set to be removed from htpasswd file", args->name);
    return 0;
}

/* Salt's functions return what cmd.run_all does for htpasswd. */
static struct value *as_command_result(struct arena *arena, const char *message)
{
    struct value *result = dict_new(arena);
    dict_set_int(result, "pid", getpid());
    dict_set_int(result, "retcode", 0);
    dict_set_string(result, "stdout", "");
    dict_set_string(result, "stderr", message);
    return result;
}

static int add_user(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct user_args args = *(const struct user_args *)bound;
    args.force = true;
    struct document *document;
    if (read_users(call->arena, &args, &document, err) < 0 || call_planner(call, user_exists, &args, NULL, err) < 0)
        return -1;
    const char *doing = stored_hash(document, args.name) ? "Updating" : "Adding";
    *ret = as_command_result(call->arena, arena_printf(call->arena, "%s password for user %s", doing, args.name));
    return 0;
}

static int delete_user(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct user_args *args = bound;
    int deleted = call_planner(call, user_absent, args, NULL, err);
    if (deleted < 0)
        return -1;
    const char *message = deleted ? arena_printf(call->arena, "Deleting password for user %s", args->name)
                                  : arena_printf(call->arena, "User %s not found", args->name);
    *ret = args->all_results ? as_command_result(call->arena, message) : WORDS(call->arena, message);
    return 0;
}

static int verify_user(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct user_args *args = bound;
    conceal_secret(call->job, args->password);
    struct document *document;
    if (read_users(call->arena, args, &document, err) < 0)
        return -1;
    int is_right = has_password(call->job, document, args, err);
    *ret = value_bool(is_right > 0);
    return is_right < 0 ? -1 : 0;
}

static const struct param exists_params[] = {
    PARAM(user_args, name, P_STRING, .required = true, .doc = "The user."),
    PARAM(user_args, password, P_STRING, .doc = "The password, in plain text."),
    PARAM_NAMED(user_args, file, "htpasswd_file", P_ABS_PATH, .required = true, .doc = "The password file."),
    PARAM(user_args, options, P_STRING, .fallback = "", .doc = "htpasswd's letters for the hash, such as B."),
    PARAM(user_args, force, P_BOOL, .doc = "Write the password on every run."),
    PARAM_UNSUPPORTED(runas, NO_RUNAS),
    PARAM(user_args, update, P_BOOL, .doc = "Replace a password that differs."),
};

static const struct param absent_params[] = {
    PARAM(user_args, name, P_STRING, .required = true, .doc = "The user."),
    PARAM_NAMED(user_args, file, "htpasswd_file", P_ABS_PATH, .required = true, .doc = "The password file."),
    PARAM_UNSUPPORTED(runas, NO_RUNAS),
};

static const struct param password_params[] = {
    PARAM_NAMED(user_args, file, "pwfile", P_ABS_PATH, .required = true, .doc = "The password file."),
    PARAM_NAMED(user_args, name, "user", P_STRING, .required = true, .doc = "The user."),
    PARAM(user_args, password, P_STRING, .required = true, .doc = "The password, in plain text."),
    PARAM_NAMED(user_args, options, "opts", P_STRING, .fallback = "", .doc = "htpasswd's letters for the hash."),
    PARAM_UNSUPPORTED(runas, NO_RUNAS),
};

static const struct param delete_params[] = {
    PARAM_NAMED(user_args, file, "pwfile", P_ABS_PATH, .required = true, .doc = "The password file."),
    PARAM_NAMED(user_args, name, "user", P_STRING, .required = true, .doc = "The user."),
    PARAM_UNSUPPORTED(runas, NO_RUNAS),
    PARAM(user_args, all_results, P_BOOL, .doc = "Return a dict, as cmd.run_all does."),
};

static const struct state webutil_states[] = {
    { "webutil.user_exists", user_exists, .signature = SIGNATURE(user_args, exists_params),
      .doc = "Keep a user in a web server's password file.", .manages = &file_kind },
    { "webutil.user_absent", user_absent, .signature = SIGNATURE(user_args, absent_params),
      .doc = "Keep a user out of a web server's password file.", .manages = &file_kind },
};
REGISTER_STATES(webutil_states);

static const struct function webutil_functions[] = {
    { "webutil.useradd", add_user, .signature = SIGNATURE(user_args, password_params),
      .doc = "Add a user to a password file, or replace the password." },
    { "webutil.userdel", delete_user, .signature = SIGNATURE(user_args, delete_params),
      .doc = "Remove a user from a password file." },
    { "webutil.verify", verify_user, .signature = SIGNATURE(user_args, password_params),
      .doc = "Say whether a user has this password." },
};
REGISTER_FUNCTIONS(webutil_functions);

static bool is_installed(struct job *job, struct arena *arena)
{
    return proc_which(arena, "htpasswd") != NULL;
}

static const struct module webutil_modules[] = {
    { "webutil", .is_installed = is_installed },
};
REGISTER_MODULES(webutil_modules);
