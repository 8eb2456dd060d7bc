/* Reading secrets from Vault. */
#include "common/base/text.h"
#include "common/codec/percent.h"
#include "states/core/lookup.h"
#include "states/kit/vault_client.h"

#define STATUS_NOT_FOUND 404

struct secret_args {
    const char *path, *key;
    bool metadata;
    struct value *fallback;
};

/* What the job has learnt, until something changes the host. */
struct vault_readings {
    uint64_t host_changes;
    struct value *mounts;  /* Vault's description of each, by its path, which ends in a slash */
    struct value *secrets; /* of key-value stores, by path; null for one that is absent */
};

static struct vault_readings *readings_of(struct job *job)
{
    struct vault_readings *readings = JOB_CACHE(job, struct vault_readings);
    if (!readings->mounts || readings->host_changes != job->host_changes)
        *readings = (struct vault_readings){ job->host_changes, dict_new(job->arena), dict_new(job->arena) };
    return readings;
}

/* A path may end in a query, such as ?version=2. */
static const char *escaped(struct arena *arena, const char *path)
{
    size_t length = strcspn(path, "?");
    const char *encoded = percent_encode(arena, percent_decode(arena, path, length));
    return text_concat(arena, text_replace(arena, encoded, "%2F", "/"), path + length, NULL);
}

/* Gives NULL where Vault does not say. Reading the path itself then brings the reason. */
static int find_mount(struct job *job, struct arena *arena, const char *path, const struct value **ret, struct err *err)
{
    struct value *mounts = readings_of(job)->mounts;
    DICT_EACH (mount, mounts) {
        *ret = mount->value;
        if (text_starts_with(path, mount->key->text))
            return 0;
    }
    struct vault_answer answer;
    const char *question = text_concat(arena, "sys/internal/ui/mounts/", escaped(arena, path), NULL);
    if (vault_request(job, arena, "GET", question, NULL, &answer, err) < 0)
        return -1;
    if (answer.status / 100 != 4 && vault_check_answer(&answer, err) < 0)
        return -1;
    *ret = dict_get(answer.content, "data");
    const char *mount_path = dict_text(*ret, "path", NULL);
    if (mount_path)
        dict_set(mounts, mount_path, value_copy(job->arena, *ret));
    return 0;
}

static bool keeps_versions(const struct value *mount)
{
    return value_is_text(dict_get(mount, "type"), "kv") &&
           value_is_text(dict_get(dict_get(mount, "options"), "version"), "2");
}

/* A store with versions has its secrets below data/, which a caller may leave out. */
static const char *data_path(struct arena *arena, const struct value *mount, const char *path)
{
    const char *mount_path = dict_text(mount, "path", "");
    const char *rest = text_after(path, mount_path);
    if (!keeps_versions(mount) || !rest || text_starts_with(rest, "data/"))
        return path;
    if (text_starts_with(rest, "metadata/"))
        rest = text_after(rest, "metadata/");
    return text_concat(arena, mount_path, "data/", rest, NULL);
}

/* Gives null for a secret that is absent. */
static int read_data(struct job *job, struct arena *arena, const struct value *mount, const char *path,
                     struct value **ret, struct err *err)
{
    const struct value *known = dict_get(readings_of(job)->secrets, path);
    if (known) {
        *ret = value_copy(arena, known);
        return 0;
    }
    struct vault_answer answer;
    if (vault_request(job, arena, "GET", escaped(arena, data_path(arena, mount, path)), NULL, &answer, err) < 0)
        return -1;
    if (answer.status != STATUS_NOT_FOUND && vault_check_answer(&answer, err) < 0)
        return -1;
    *ret = answer.status == STATUS_NOT_FOUND ? value_null() : dict_get(answer.content, "data");
    if (!*ret)
        return err_set(err, "Vault's answer holds no data");
    /* Other engines make a new secret for each reading. */
    if (value_is_text(dict_get(mount, "type"), "kv"))
        dict_set(readings_of(job)->secrets, path, value_copy(job->arena, *ret));
    return 0;
}

static int read_through_library(struct call *call, const struct secret_args *args, struct value **ret, struct err *err)
{
    struct value *keywords = dict_new(call->arena);
    dict_set_string(keywords, "path", args->path);
    dict_set_string(keywords, "key", args->key);
    dict_set_bool(keywords, "metadata", args->metadata);
    if (args->fallback)
        dict_set(keywords, "default", args->fallback);
    struct invocation invocation = { call->function->name, NULL, keywords, call->origin };
    if (python_bridge()->function(call->job, call->arena, &invocation, ret, err) < 0)
        return -1;
    if (!args->fallback || !value_equal(*ret, args->fallback))
        vault_conceal(call->job, call->arena, *ret);
    return 0;
}

static int read_secret(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct secret_args *args = bound;
    if (vault_check_settings(call->job, err) < 0) {
        if (!python_bridge()->has(call->job, NAME_FUNCTION, call->function->name))
            return -1;
        err_clear(err);
        return read_through_library(call, args, ret, err);
    }
    const char *path = args->path + strspn(args->path, "/");
    const struct value *mount;
    struct value *data;
    if (find_mount(call->job, call->arena, path, &mount, err) < 0 ||
        read_data(call->job, call->arena, mount, path, &data, err) < 0)
        return err_note(err, "Failed to read secret %s", path);

    struct value *secret = keeps_versions(mount) ? dict_get(data, "data") : data;
    vault_conceal(call->job, call->arena, secret);
    if (value_is_none(secret))
        *ret = args->fallback;
    else if (args->key)
        *ret = dict_get(secret, args->key) ? dict_get(secret, args->key) : args->fallback;
    else
        *ret = args->metadata ? data : secret;
    if (*ret)
        return 0;
    if (value_is_none(secret))
        return err_set(err, "Failed to read secret %s: Vault has no such secret", path);
    return err_set(err, "Failed to read secret %s: it has no key '%s'", path, args->key);
}

static const struct param secret_params[] = {
    PARAM(secret_args, path, P_STRING, .required = true, .doc = "The secret's path, with its mount."),
    PARAM(secret_args, key, P_STRING, .doc = "Return only this key's value."),
    PARAM(secret_args, metadata, P_BOOL, .doc = "Return the version's metadata too."),
    PARAM_NAMED(secret_args, fallback, "default", P_ANY, .doc = "What to return when the secret or key is absent."),
};

static const struct function secret_functions[] = {
    { "vault.read_secret", read_secret, .signature = SIGNATURE(secret_args, secret_params),
      .doc = "Read a secret from Vault.", .asks_running_host = true },
};
REGISTER_FUNCTIONS(secret_functions);
