/* Logging in to Vault, and sending it requests. */
#include "states/kit/vault_client.h"

#include <errno.h>

#include "common/base/mask.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/json.h"
#include "common/net/http_exchange.h"
#include "states/core/function.h"
#include "states/job/conceal/conceal.h"
#include "states/job/opts.h"
#include "states/kit/http_settings.h"

#define ANSWER_SECONDS 120
#define STATUS_FORBIDDEN 403

struct vault_session {
    const char *url, *namespace, *ca_bundle;
    const char *token; /* NULL until the job has logged in */
    bool skips_certificate_check;
};

static const struct value *vault_settings(const struct job *job)
{
    return dict_get(job->opts, "vault");
}

static const char *login_method(const struct job *job)
{
    return dict_text(dict_get(vault_settings(job), "auth"), "method", "token");
}

int vault_check_settings(const struct job *job, struct err *err)
{
    bool has_no_master = opts_flag(job->opts, "local") || text_equal(opts_text(job->opts, "file_client"), "local") ||
                         text_equal(opts_text(job->opts, "master_type"), "disable");
    const char *location = dict_text(vault_settings(job), "config_location", has_no_master ? "local" : "master");
    if (!text_equal(location, "local"))
        return err_set_kind(err, ERR_UNAVAILABLE,
                            "pinch gets no Vault token from the master: set vault:config_location to local, and give "
                            "this minion a login");
    const char *method = login_method(job);
    if (!text_equal(method, "token") && !text_equal(method, "approle"))
        return err_set_kind(err, ERR_UNAVAILABLE, "pinch logs in to Vault by token or approle, not by %s", method);
    return 0;
}

/* Gives NULL for one that is not set. Other settings may need Vault before these have had their sdb:// looked up. */
static int read_setting(struct job *job, const struct value *section, const char *name, const char **ret,
                        struct err *err)
{
    struct value *value = dict_get(section, name);
    if (value_text(value) && text_starts_with(value->text, "sdb://")) {
        struct value *strict = dict_new(job->arena);
        dict_set_bool(strict, "strict", true);
        struct invocation get = { "sdb.get", list_of_strings(job->arena, value->text, NULL), strict, ORIGIN_STATE };
        if (function_call(job, job->arena, &get, &value, err) < 0)
            return err_note(err, "Vault's setting '%s'", name);
    }
    *ret = value_is_none(value) ? NULL : value_as_written(job->arena, value);
    return 0;
}

static int read_server(struct job *job, struct vault_session *session, struct err *err)
{
    /* Salt's extension for Vault keeps these a level deeper. */
    const struct value *server = dict_get(vault_settings(job), "server");
    if (!server)
        server = vault_settings(job);
    const char *verify;
    if (read_setting(job, server, "url", &session->url, err) < 0 ||
        read_setting(job, server, "namespace", &session->namespace, err) < 0 ||
        read_setting(job, server, "verify", &verify, err) < 0)
        return -1;
    if (!session->url)
        return err_set(err, "the setting 'vault' has no url");
    const struct value *given = dict_get(server, "verify");
    session->skips_certificate_check = value_is(given, V_BOOL) && !given->boolean;
    session->ca_bundle = value_text(given) && !text_equal(verify, "default") ? verify : NULL;
    return 0;
}

static int exchange(struct job *job, struct arena *arena, const char *method, const char *path,
                    const struct value *body, struct vault_answer *ret, struct err *err)
{
    const struct vault_session *session = JOB_CACHE(job, struct vault_session);
    const char *url = text_concat(arena, session->url, text_ends_with(session->url, "/") ? "v1/" : "/v1/", path, NULL);
    struct http_request request = http_request_by_settings(arena, job->opts, url);
    /* As in Salt, the minion's proxy and roots are for downloads. */
    request.proxy = NULL;
    request.ca_bundle = session->ca_bundle;
    request.skip_certificate_check = session->skips_certificate_check;
    request.total_seconds = ANSWER_SECONDS;

    struct value *headers = dict_new(arena);
    dict_set_string(headers, "Content-Type", "application/json");
    if (session->token)
        dict_set_string(headers, "X-Vault-Token", session->token);
    if (session->namespace)
        dict_set_string(headers, "X-Vault-Namespace", session->namespace);
    struct buf json = { .arena = arena };
    if (body && json_encode(&json, body, &(struct json_format){ 0 }, err) < 0)
        return -1;
    struct http_message message = { .method = method, .headers = headers, .body = body ? buf_value(&json) : NULL };
    struct http_answer answer;
    if (http_exchange(arena, &request, &message, &answer, err) < 0) {
        if (err->errnum == EHOSTUNREACH)
            err->kind = ERR_MISSING;
        return err_note(err, "asking Vault at %s", http_redact(arena, session->url));
    }
    *ret = (struct vault_answer){ .status = answer.status };
    if (answer.body->length == 0 ||
        json_decode(arena, answer.body->text, answer.body->length, "its answer", &ret->content, err) == 0)
        return 0;
    /* The 404 of a proxy in front of Vault says nothing about a secret. */
    return err_set(err, "%s answered with HTTP status %d, and not as Vault does", http_redact(arena, session->url),
                   answer.status);
}

int vault_check_answer(const struct vault_answer *answer, struct err *err)
{
    if (answer->status / 100 == 2)
        return 0;
    const char *causes = text_join(err->arena, dict_get(answer->content, "errors"), "; ");
    causes = text_join(err->arena, text_words(err->arena, causes), " ");
    return err_set(err, "Vault answered with HTTP status %d%s%s", answer->status, *causes ? ": " : "", causes);
}

static int log_in_by_role(struct job *job, struct arena *arena, const struct value *auth, const char **token,
                          struct err *err)
{
    const char *role, *secret;
    if (read_setting(job, auth, "role_id", &role, err) < 0 || read_setting(job, auth, "secret_id", &secret, err) < 0)
        return -1;
    if (!role)
        return err_set(err, "the setting vault:auth has no role_id");
    struct value *body = dict_new(arena);
    dict_set_string(body, "role_id", role);
    if (secret) {
        conceal_secret(job, secret);
        dict_set_string(body, "secret_id", secret);
    }
    const char *path = arena_printf(arena, "auth/%s/login", dict_text(auth, "approle_mount", "approle"));
    struct vault_answer answer;
    if (exchange(job, arena, "POST", path, body, &answer, err) < 0 || vault_check_answer(&answer, err) < 0)
        return err_note(err, "logging in by AppRole");
    *token = dict_text(dict_get(answer.content, "auth"), "client_token", NULL);
    return 0;
}

static int log_in(struct job *job, struct arena *arena, struct vault_session *session, struct err *err)
{
    session->token = NULL;
    if (vault_check_settings(job, err) < 0 || read_server(job, session, err) < 0)
        return -1;
    const struct value *auth = dict_get(vault_settings(job), "auth");
    const char *token;
    int status;
    if (text_equal(login_method(job), "approle"))
        status = log_in_by_role(job, arena, auth, &token, err);
    else
        status = read_setting(job, auth, "token", &token, err);
    if (status < 0)
        return -1;
    if (text_is_empty(token))
        return err_set(err, "the setting vault:auth gives no token");
    session->token = text_strip(job->arena, token);
    conceal_secret(job, session->token);
    return 0;
}

int vault_request(struct job *job, struct arena *arena, const char *method, const char *path, const struct value *body,
                  struct vault_answer *ret, struct err *err)
{
    struct vault_session *session = JOB_CACHE(job, struct vault_session);
    if (session->token) {
        if (exchange(job, arena, method, path, body, ret, err) < 0)
            return -1;
        /* A role's token may have run out of time or of uses. */
        if (ret->status != STATUS_FORBIDDEN || !text_equal(login_method(job), "approle"))
            return 0;
    }
    if (log_in(job, arena, session, err) < 0)
        return -1;
    return exchange(job, arena, method, path, body, ret, err);
}

static void conceal_within(const struct job *job, struct arena *arena, const struct value *data, unsigned depth)
{
    if (depth > VALUE_DEPTH_MAX)
        return;
    DICT_EACH (pair, data)
        conceal_within(job, arena, pair->value, depth + 1);
    LIST_EACH (item, data)
        conceal_within(job, arena, item, depth + 1);
    if (!value_text(data) && !value_is(data, V_INT))
        return;
    const char *text = value_str(arena, data);
    if (!mask_is_ordinary(text, strlen(text)))
        conceal_secret(job, text);
}

void vault_conceal(const struct job *job, struct arena *arena, const struct value *data)
{
    conceal_within(job, arena, data, 0);
    conceal_pillar(job, data);
}
