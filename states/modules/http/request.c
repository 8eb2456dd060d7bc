/* From the arguments of http.query to a request. */
#include <strings.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/codec/percent.h"
#include "common/fs/read.h"
#include "states/job/conceal/conceal.h"
#include "states/job/module.h"
#include "states/kit/http_settings.h"
#include "states/modules/http/query.h"

#define NO_COOKIES "pinch keeps no cookies. Give a Cookie header."
#define NO_RENDERING "pinch does not render the data or the headers."
#define NO_FILES "pinch does not write an answer to a file. Use file.managed."
#define NO_FORMS "pinch does not send multipart forms."
#define ONLY_PYTHON "It is for callers in Python."

const struct param query_params[] = {
    PARAM(query_args, method, P_STRING, .fallback = "GET", .doc = "The HTTP method."),
    PARAM(query_args, params, P_DICT, .doc = "Fields to add to the URL's query."),
    PARAM(query_args, data, P_ANY, .doc = "The body: text, or a dict to send as a form."),
    PARAM(query_args, data_file, P_PATH, .doc = "A file that holds the body."),
    PARAM(query_args, header_dict, P_DICT, .doc = "Headers, by name."),
    PARAM(query_args, header_list, P_LIST, .doc = "Headers, each as 'Name: value'."),
    PARAM(query_args, header_file, P_PATH, .doc = "A file with a header on each line."),
    PARAM(query_args, username, P_STRING, .doc = "The user, for basic authentication."),
    PARAM(query_args, password, P_STRING, .doc = "That user's password."),
    PARAM(query_args, auth, P_LIST, .doc = "The user and the password as a list."),
    PARAM(query_args, decode, P_BOOL, .doc = "Return the answer's data under 'dict'."),
    PARAM(query_args, decode_type, P_STRING, .fallback = "auto", .doc = "json, yaml, plain, or auto for its type."),
    PARAM(query_args, headers, P_BOOL, .doc = "Return the answer's headers."),
    PARAM(query_args, test_url, P_STRING, .doc = "Where a dry run sends a request that only reads."),
    PARAM(query_args, opts, P_DICT, .doc = "Settings for this request, such as http_request_timeout."),
    PARAM(query_args, ca_bundle, P_PATH, .doc = "A file of the only roots to trust."),
    PARAM(query_args, verify_ssl, P_ANY, .doc = "False accepts any certificate."),
    PARAM(query_args, cert, P_LIST, .doc = "A client certificate's file, or that and its key's."),
    PARAM(query_args, agent, P_STRING, .doc = "The User-Agent header."),
    PARAM(query_args, raise_error, P_BOOL, .fallback = "true", .doc = "Take a status from 300 up for an error."),
    PARAM(query_args, decode_body, P_BOOL, .fallback = "true", .doc = "Return the body as text, not bytes."),
    PARAM(query_args, request_interval, P_FLOAT, .fallback = "0.2", .doc = "Seconds between tries, while waiting."),
    PARAM_IGNORED(backend, "Every request goes through libcurl."),
    PARAM_IGNORED(hide_fields, "pinch logs neither the query nor the body."),
    PARAM_IGNORED(node, "The minion's settings count."),
    PARAM_IGNORED(port, "The URL gives the port."),
    PARAM_UNSUPPORTED(cookies, NO_COOKIES),
    PARAM_UNSUPPORTED(cookie_jar, NO_COOKIES),
    PARAM_UNSUPPORTED(cookie_format, NO_COOKIES),
    PARAM_UNSUPPORTED(persist_session, NO_COOKIES),
    PARAM_UNSUPPORTED(session_cookie_jar, NO_COOKIES),
    PARAM_UNSUPPORTED(data_render, NO_RENDERING),
    PARAM_UNSUPPORTED(data_renderer, NO_RENDERING),
    PARAM_UNSUPPORTED(header_render, NO_RENDERING),
    PARAM_UNSUPPORTED(header_renderer, NO_RENDERING),
    PARAM_UNSUPPORTED(template_dict, NO_RENDERING),
    PARAM_UNSUPPORTED(text_out, NO_FILES),
    PARAM_UNSUPPORTED(headers_out, NO_FILES),
    PARAM_UNSUPPORTED(decode_out, NO_FILES),
    PARAM_UNSUPPORTED(formdata, NO_FORMS),
    PARAM_UNSUPPORTED(formdata_fieldname, NO_FORMS),
    PARAM_UNSUPPORTED(formdata_filename, NO_FORMS),
    PARAM_UNSUPPORTED(stream, ONLY_PYTHON),
    PARAM_UNSUPPORTED(streaming_callback, ONLY_PYTHON),
    PARAM_UNSUPPORTED(header_callback, ONLY_PYTHON),
    PARAM_UNSUPPORTED(handle, ONLY_PYTHON),
    PARAM_EXTRAS_IGNORED,
};

/* So Salt's library serves a call that needs XML decoded, or a host without libcurl. */
static const struct module http_module[] = { { "http", .has_providers = true } };
REGISTER_MODULES(http_module);

static const struct kind request_kind = { .name = "http_request", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(request_kind);

static const struct kind reading_kind = { .name = "http_reading", .inverse = INVERSE_NOT_NEEDED, .is_live = true };
REGISTER_KIND(reading_kind);

struct effect *query_effect(struct arena *arena, const struct query *query)
{
    const char *method = query->message.method;
    const char *url = http_redact(arena, query->request.url);
    const char *name = arena_printf(arena, "%s %.*s", method, (int)strcspn(url, "?#"), url);
    return effect_new(arena, http_method_only_reads(method) ? &reading_kind : &request_kind, name, NULL, NULL);
}

static const char *form_text(struct arena *arena, const struct value *value)
{
    return text_replace(arena, percent_encode(arena, value_str(arena, value)), "%20", "+");
}

static const char *form_of(struct arena *arena, const struct value *fields)
{
    struct value *pairs = list_new(arena);
    DICT_EACH (field, fields) {
        const char *name = form_text(arena, field->key);
        if (!value_is(field->value, V_LIST))
            list_add(pairs, value_printf(arena, "%s=%s", name, form_text(arena, field->value)));
        LIST_EACH (item, field->value)
            list_add(pairs, value_printf(arena, "%s=%s", name, form_text(arena, item)));
    }
    return text_join(arena, pairs, "&");
}

static const char *with_params(struct arena *arena, const char *url, const struct value *params)
{
    if (dict_length(params) == 0)
        return url;
    const char *base = arena_copy(arena, url, strcspn(url, "#"));
    return text_concat(arena, base, strchr(base, '?') ? "&" : "?", form_of(arena, params), NULL);
}

static int read_body(struct arena *arena, const struct query_args *args, struct value **ret, struct err *err)
{
    if (args->data_file)
        return fs_read_file(arena, args->data_file, FS_READ_MAX, ret, err);
    if (value_is(args->data, V_LIST))
        return err_set_kind(err, ERR_USAGE, "data must be text or a dict, not a list");
    if (value_is_none(args->data))
        *ret = NULL;
    else if (value_text(args->data))
        *ret = args->data;
    else if (value_is(args->data, V_DICT))
        *ret = value_string(arena, form_of(arena, args->data));
    else
        *ret = value_string(arena, value_as_written(arena, args->data));
    return 0;
}

static int read_headers(struct arena *arena, const struct query_args *args, struct value *headers, struct err *err)
{
    DICT_EACH (header, args->header_dict)
        dict_set_string(headers, value_str(arena, header->key), value_as_written(arena, header->value));
    struct value *lines = list_new(arena);
    LIST_EACH (line, args->header_list) {
        /* In YAML, "- Name: value" without quotes is a dict. */
        DICT_EACH (header, line)
            dict_set_string(headers, value_str(arena, header->key), value_as_written(arena, header->value));
        if (value_text(line))
            list_add(lines, line);
    }
    if (args->header_file) {
        struct value *file;
        if (fs_read_file(arena, args->header_file, FS_READ_MAX, &file, err) < 0)
            return -1;
        size_t mark = utf8_bom_length(file->text, file->length);
        list_extend(lines, text_lines(arena, file->text + mark, file->length - mark));
    }
    dict_update(headers, text_fields(arena, lines, ':'));
    if (args->agent)
        dict_set_string(headers, "User-Agent", args->agent);
    return 0;
}

static const char *item_text(struct arena *arena, const struct value *list, size_t index)
{
    return list_at(list, index) ? value_as_written(arena, list_at(list, index)) : NULL;
}

static void conceal_login(const struct job *job, struct arena *arena, const struct query *query)
{
    if (query->message.password)
        conceal_secret(job, query->message.password);
    DICT_EACH (header, query->message.headers) {
        const char *name = header->key->text, *value = header->value->text;
        const char *last_word = strrchr(value, ' ');
        if (strcasecmp(name, "Authorization") == 0 || conceal_key_holds_secret(name, strlen(name), value))
            conceal_secret(job, last_word ? last_word + 1 : value);
    }
    conceal_pillar(job, query->args->params);
    conceal_pillar(job, query->args->data);

    const char *scheme_end = strstr(query->request.url, "://");
    const char *login = scheme_end ? scheme_end + strlen("://") : "";
    const char *end = memrchr(login, '@', strcspn(login, "/?#"));
    const char *colon = end ? memchr(login, ':', (size_t)(end - login)) : NULL;
    if (colon)
        conceal_secret(job, arena_copy(arena, colon + 1, (size_t)(end - colon - 1)));
}

static int set_trust(struct http_request *request, const struct query_args *args, struct err *err)
{
    const char *verify = value_text(args->verify_ssl);
    if (args->ca_bundle)
        request->ca_bundle = args->ca_bundle;
    if (verify && *verify == '/')
        request->ca_bundle = verify;
    else if (verify && strcasecmp(verify, "true") != 0 && strcasecmp(verify, "false") != 0)
        return err_set_kind(err, ERR_USAGE, "verify_ssl must be true, false or the path of a file of roots");
    else if (verify)
        request->skip_certificate_check = strcasecmp(verify, "false") == 0;
    else
        request->skip_certificate_check = !value_is_none(args->verify_ssl) && !value_truthy(args->verify_ssl);
    return 0;
}

static int check_decoding(struct arena *arena, const struct query_args *args, struct err *err)
{
    if (!args->decode || list_contains_text(text_words(arena, "auto json yaml plain"), args->decode_type))
        return 0;
    if (text_equal(args->decode_type, "xml"))
        return err_set_kind(err, ERR_UNAVAILABLE, "pinch does not decode XML");
    return err_set_kind(err, ERR_USAGE, "decode_type must be auto, json, yaml or plain, not '%s'", args->decode_type);
}

int query_prepare(struct job *job, struct arena *arena, const char *url, const struct query_args *args,
                  struct query *ret, struct err *err)
{
    struct value *opts = value_shallow_copy(arena, job->opts);
    dict_update(opts, args->opts);
    struct value *headers = dict_new(arena), *body;
    if (read_body(arena, args, &body, err) < 0 || read_headers(arena, args, headers, err) < 0)
        return -1;
    *ret = (struct query){
        .args = args,
        .request = http_request_by_settings(arena, opts, with_params(arena, url, args->params)),
        .message = {
            .method = args->method,
            .headers = headers,
            .body = body,
            .user = args->username ? args->username : item_text(arena, args->auth, 0),
            .password = args->username ? args->password : item_text(arena, args->auth, 1),
            .certificate = args->cert ? item_text(arena, args->cert, 0) : dict_text(opts, "cert", NULL),
            .key = item_text(arena, args->cert, 1),
        },
    };
    conceal_login(job, arena, ret);
    if (set_trust(&ret->request, args, err) < 0)
        return -1;
    return check_decoding(arena, args, err);
}
