/* Deciding which keyring lacks a state's key or still has it, and writing that keyring. */
#include "states/modules/pkg/repo/keys.h"

#include <inttypes.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/host/write.h"
#include "states/kit/file/steps.h"
#include "states/kit/source/source.h"
#include "states/kit/tool.h"
#include "states/modules/pkg/repo/identity.h"
#include "states/modules/pkg/repo/keyring.h"

#define APT_KEYRING "/etc/apt/trusted.gpg"
#define APT_KEYRING_FOLDER "/etc/apt/trusted.gpg.d"
#define KEY_ID_DIGITS_MIN 8

struct keyring_file {
    const char *path;
    struct value *content; /* NULL when there is no file */
    struct value *keys;    /* NULL when the content is no keyring that apt can read */
};

/* apt tells an armoured keyring by its suffix. */
static bool takes_armour(const char *path)
{
    return text_ends_with(path, ".asc");
}

static int keyring_read(struct arena *arena, const char *path, struct keyring_file *ret, struct err *err)
{
    struct document *file;
    if (document_read(arena, path, DOCUMENT_MAY_BE_MISSING, &file, err) < 0)
        return -1;
    *ret = (struct keyring_file){ .path = path, .content = file->exists ? file->stored : NULL };
    if (keyring_parse(arena, file->stored, &ret->keys, &(struct err){ .arena = arena }) < 0)
        ret->keys = NULL;
    return 0;
}

/* NULL where apt finds none, as in armour under a name that does not end in .asc. */
static const struct value *usable_keys(const struct keyring_file *file)
{
    if (!file->content || keyring_is_armoured(file->content) != takes_armour(file->path))
        return NULL;
    return file->keys;
}

/* The paths of the keyrings that hold for sources without signed-by. */
static int list_global_keyrings(struct arena *arena, struct value **ret, struct err *err)
{
    struct value *names = NULL;
    if (fs_list_folder(arena, APT_KEYRING_FOLDER, &names, err) < 0 && err->kind != ERR_MISSING)
        return -1;
    *ret = WORDS(arena, APT_KEYRING);
    LIST_EACH (name, names) {
        if (text_ends_with(name->text, ".gpg") || takes_armour(name->text))
            list_add_string(*ret, path_join(arena, APT_KEYRING_FOLDER, name->text));
    }
    return 0;
}

/* signed-by may also hold fingerprints, or the key itself. */
static struct value *keyrings_of(struct arena *arena, const struct apt_source *source)
{
    struct value *paths = list_new(arena);
    const struct value *items = apt_option_items(source, "signed-by");
    LIST_EACH (item, items) {
        if (*item->text == '/')
            list_add_string(paths, path_normal(arena, item->text));
    }
    return paths;
}

/* Whether an enabled source names the keyring. Those that share a release with `besides`, unless NULL, do not count. */
static bool is_in_use(const char *path, const struct value *sources, const struct apt_source *besides)
{
    LIST_EACH (item, sources) {
        const struct apt_source *source = item->object;
        if (!source->disabled && !(besides && apt_same_release(source, besides)) &&
            list_contains_text(keyrings_of(sources->arena, source), path))
            return true;
    }
    return false;
}

/* As hex in lower case. */
static int key_ids(struct arena *arena, const struct repo_args *args, struct value **ret, struct err *err)
{
    *ret = list_new(arena);
    LIST_EACH (item, args->keyid) {
        const char *given = value_as_written(arena, item);
        /* YAML reads an id that starts with 0x as a number. */
        if (item->type == V_INT && !value_spelling(item) && strlen(given) != KEY_ID_DIGITS_MIN)
            given = arena_printf(arena, "%08" PRIx64, item->integer);
        const char *id = text_lower(arena, text_replace(arena, given, " ", ""));
        if (text_starts_with(id, "0x"))
            id += strlen("0x");
        if (strlen(id) < KEY_ID_DIGITS_MIN || id[strspn(id, "0123456789abcdef")])
            return err_set_kind(err, ERR_USAGE, "keyid '%s' is not the id or fingerprint of a key", given);
        list_add_string(*ret, id);
    }
    return 0;
}

struct key_work {
    const struct repo_args *args;
    struct keyring_file target;
    bool keeps_others;         /* the keyring also serves other repositories */
    struct value *ids;         /* to get from the keyserver */
    struct value *content;     /* of key_url or key_text */
    struct value *keys;        /* in that content */
    const char *fetch_failure; /* set when the content is that of an earlier download */
};

static int write_keyring(struct host *host, const struct key_work *work, const struct value *keys, struct err *err)
{
    const char *path = work->target.path;
    struct value *all = dict_new(host->arena);
    if (work->keeps_others)
        dict_update(all, work->target.keys);
    dict_update(all, keys);
    const struct value *bytes = keyring_format(host->arena, all, takes_armour(path));
    if (work->content && all->length == keys->length && takes_armour(path) && keyring_is_armoured(work->content))
        bytes = work->content;
    struct fs_content content = fs_content_bytes(bytes->text, bytes->length);
    /* apt checks signatures as a user without rights. */
    return host_write_content(host, path, FS_FOLLOW, &content,
                              &(struct fs_attributes){ .has_mode = true, .mode = 0644 }, err);
}

static int write_given_key_step(struct host *host, struct step *step, struct err *err)
{
    const struct key_work *work = step->data;
    return write_keyring(host, work, work->keys, err);
}

static int receive_keys(struct host *host, const struct key_work *work, struct keyring_file *ret, struct err *err)
{
    struct arena *arena = host->arena;
    const char *scratch;
    AUTO_CLOSE int fd = host_open_scratch(host, NULL, ".gpg", &scratch, err);
    if (fd < 0)
        return -1;
    /* Without the prefix, gpg makes a keybox, which apt cannot read. */
    const char *keyring = text_concat(arena, "gnupg-ring:", scratch, NULL);
    struct value *argv = WORDS(arena, "gpg", "--no-default-keyring", "--keyring", keyring, "--batch");
    /* Otherwise gpg fails when the user's own trusted keys are not in this keyring. */
    words_add_option(argv, "--trust-model", "always");
    list_extend(argv, WORDS(arena, "--keyserver", work->args->keyserver, "--recv-keys", "--"));
    LIST_EACH (id, work->ids)
        list_add(argv, value_printf(arena, "0x%s", id->text));
    bool failed = tool_run(host, argv, NULL, err) < 0 || keyring_read(arena, scratch, ret, err) < 0;
    unlink(scratch);
    unlink(text_concat(arena, scratch, "~", NULL)); /* gpg's backup */
    return failed ? -1 : 0;
}

static int write_received_keys_step(struct host *host, struct step *step, struct err *err)
{
    const struct key_work *work = step->data;
    struct keyring_file received = { 0 };
    if (receive_keys(host, work, &received, err) < 0)
        return -1;
    struct value *keys = dict_new(host->arena);
    LIST_EACH (id, work->ids) {
        const struct value *found = keyring_select(host->arena, received.keys, id->text);
        if (found->length == 0)
            return err_set(err, "The keyserver gave no key with the id %s", id->text);
        dict_update(keys, found);
    }
    return write_keyring(host, work, keys, err);
}

static const char *key_saltenv(const struct plan *plan, const struct repo_args *args)
{
    return args->saltenv ? args->saltenv : plan_saltenv(plan);
}

/* Whether the cache holds an earlier download from that very URL. */
static bool find_last_download(struct plan *plan, const struct repo_args *args, struct source_file *ret)
{
    struct err unusable = { .arena = plan->arena };
    if (source_parse(plan->job, plan->arena, args->key_url, key_saltenv(plan, args), ret, &unusable) < 0 ||
        ret->kind != SOURCE_REMOTE)
        return false;
    ret->path = source_cache_path(plan->job, plan->arena, ret);
    return access(ret->path, R_OK) == 0;
}

/*
 * A vendor's server may be down, or out of this host's reach. The last download then says which key is meant. It only
 * confirms a keyring: no keyring is written from it.
 */
static int fetch_key(struct plan *plan, struct key_work *work, struct source_file *ret, struct err *err)
{
    if (source_fetch_plain(plan->job, plan->arena, work->args->key_url, key_saltenv(plan, work->args), ret, err) == 0)
        return 0;
    if (!find_last_download(plan, work->args, ret))
        return -1;
    work->fetch_failure = err->text;
    err_clear(err);
    return 0;
}

static int read_given_key(struct plan *plan, struct key_work *work, struct err *err)
{
    const struct repo_args *args = work->args;
    const char *argument = args->key_url ? "key_url" : "key_text";
    struct source_file file;
    if (!args->key_url)
        work->content = value_string(plan->arena, args->key_text);
    else if (fetch_key(plan, work, &file, err) < 0 ||
             source_text(plan->job, plan->arena, &file, NULL, NULL, &work->content, err) < 0)
        return -1;
    if (keyring_parse(plan->arena, work->content, &work->keys, err) < 0)
        return err_note(err, "%s holds no OpenPGP key", argument);
    if (work->keys->length == 0)
        return err_set(err, "%s holds no OpenPGP key", argument);
    return 0;
}

/* Returns whether these keyrings together hold what the state asks for, or -1. */
static int keyrings_suffice(struct arena *arena, const struct value *paths, const struct key_work *work,
                            struct err *err)
{
    struct value *keys = dict_new(arena);
    LIST_EACH (path, paths) {
        struct keyring_file file;
        if (keyring_read(arena, path->text, &file, err) < 0)
            return -1;
        DICT_EACH (key, usable_keys(&file))
            list_extend(dict_child_list(keys, key->key->text), key->value);
    }
    LIST_EACH (id, work->ids) {
        if (keyring_select(arena, keys, id->text)->length == 0)
            return false;
    }
    if (!work->keys)
        return true;
    return keyring_includes(keys, work->keys) && (work->keeps_others || keys->length == work->keys->length);
}

/* Anyone on the way can answer for an unencrypted URL, so it gets no further chance once its key is in place. */
static bool has_key_of_unencrypted_url(struct plan *plan, const struct value *paths, const struct key_work *work)
{
    const char *url = work->args->key_url;
    if (work->args->keyid || !url || !(text_starts_with(url, "http:") || text_starts_with(url, "ftp:")))
        return false;
    struct key_work last = *work;
    struct source_file file;
    struct err unusable = { .arena = plan->arena };
    return find_last_download(plan, work->args, &file) &&
           source_text(plan->job, plan->arena, &file, NULL, NULL, &last.content, &unusable) == 0 &&
           keyring_parse(plan->arena, last.content, &last.keys, &unusable) == 0 && last.keys->length > 0 &&
           keyrings_suffice(plan->arena, paths, &last, &unusable) > 0;
}

static int check_key_arguments(struct plan *plan, const struct repo_args *args, struct err *err)
{
    if (!!args->key_url + !!args->key_text + !!args->keyid > 1)
        plan_warn(plan, "Of keyid, key_url and key_text, only the first that is given counts");
    if (args->keyid && !args->keyserver)
        return err_set_kind(err, ERR_USAGE, "both keyserver and keyid options required.");
    if (args->key_url && text_starts_with(args->key_url, "http:") && !args->allow_insecure_key)
        return err_set(err, "key_url uses plain http, and allow_insecure_key is False");
    return 0;
}

int apt_plan_key(struct plan *plan, const struct repo_args *args, const struct apt_source *source, bool names_keyring,
                 const struct value *sources, struct err *err)
{
    struct arena *arena = plan->arena;
    if (!args->key_url && !args->key_text && !args->keyid)
        return 0;
    if (apt_source_embeds_key(source))
        return err_set(err, "The source holds its key in Signed-By. Give signed-by, to name a keyring in its place");
    struct key_work *work = ARENA_NEW(arena, struct key_work);
    work->args = args;
    if (check_key_arguments(plan, args, err) < 0)
        return -1;

    struct value *paths = keyrings_of(arena, source);
    bool is_global = paths->length == 0;
    if (is_global && list_global_keyrings(arena, &paths, err) < 0)
        return -1;
    const char *path = paths->items[0]->text;
    /* A keyring that the state does not name, such as the distribution's own, is not the state's to empty. */
    work->keeps_others = !names_keyring || is_global || args->keyid || paths->length > 1 ||
                         is_in_use(path, sources, source) || text_equal(path, APT_KEYRING);
    if (has_key_of_unencrypted_url(plan, paths, work))
        return 0;
    if ((args->keyid ? key_ids(arena, args, &work->ids, err) : read_given_key(plan, work, err)) < 0)
        return -1;
    int suffice = keyrings_suffice(arena, paths, work, err);
    if (suffice > 0 && work->fetch_failure)
        plan_warn(plan, "The keyring has the key that key_url gave last, but asking for a newer one failed: %s",
                  work->fetch_failure);
    if (suffice != 0)
        return suffice < 0 ? -1 : 0;
    if (work->fetch_failure)
        return err_set(err, "%s", work->fetch_failure);
    /* An apt that comes without apt-key does not read its keyring either. */
    if (is_global && !(args->aptkey && proc_which(arena, "apt-key")))
        return err_set(err, "Without apt-key, the source needs a signed-by option that says where its key goes");
    if (keyring_read(arena, path, &work->target, err) < 0)
        return -1;
    if (work->keeps_others && !work->target.keys)
        return err_set(err, "%s is not a plain OpenPGP keyring, so adding a key would lose what it holds", path);
    plan_folder(plan, path_dirname(arena, path));
    step_action *action = args->keyid ? write_received_keys_step : write_given_key_step;
    plan_step(plan, effect_on_file(arena, path, FS_FOLLOW, GATE_ENTRY), action, work);
    return 0;
}

static int plan_removal_from(struct plan *plan, const char *path, const struct value *ids, struct err *err)
{
    struct keyring_file file;
    if (keyring_read(plan->arena, path, &file, err) < 0)
        return -1;
    size_t count = dict_length(file.keys);
    LIST_EACH (id, ids) {
        const struct value *unwanted = keyring_select(plan->arena, file.keys, id->text);
        DICT_EACH (key, unwanted)
            dict_delete(file.keys, key->key);
    }
    if (dict_length(file.keys) == count)
        return 0;
    const struct value *rest = NULL;
    if (file.keys->length > 0)
        rest = keyring_format(plan->arena, file.keys, keyring_is_armoured(file.content));
    plan_edit_file(plan, path, file.content, rest);
    return 0;
}

int apt_plan_key_removal(struct plan *plan, const struct repo_args *args, const struct value *sources_before,
                         const struct value *sources_after, struct err *err)
{
    struct value *ids;
    struct value *paths;
    if (!args->keyid)
        return 0;
    if (key_ids(plan->arena, args, &ids, err) < 0 || list_global_keyrings(plan->arena, &paths, err) < 0)
        return -1;
    LIST_EACH (item, sources_before) {
        const struct apt_source *source = item->object;
        const struct value *own = keyrings_of(plan->arena, source);
        LIST_EACH (path, own) {
            if (!source->disabled && !list_contains(paths, path) && !is_in_use(path->text, sources_after, NULL))
                list_add(paths, path);
        }
    }
    LIST_EACH (path, paths) {
        if (plan_removal_from(plan, path->text, ids, err) < 0)
            return -1;
    }
    return 0;
}
