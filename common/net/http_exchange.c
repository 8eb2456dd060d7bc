/* Sending an HTTP request through libcurl, and following its redirects. */
#include "common/net/http_exchange.h"

#include <ctype.h>
#include <strings.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/net/libcurl.h"

#define TOKEN_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~"

struct reception {
    struct arena *arena;
    struct http_answer answer;
    struct buf body;
    int64_t size_max;
    bool is_too_large;
    const char *redirect; /* the whole URL that the answer points to, or NULL */
    char problem[CURL_ERROR_SIZE];
};

bool http_method_only_reads(const char *method)
{
    return text_equal(method, "GET") || text_equal(method, "HEAD") || text_equal(method, "OPTIONS");
}

static bool has_scheme(const char *url, const char *scheme)
{
    return strncasecmp(url, scheme, strlen(scheme)) == 0;
}

static bool is_token(const char *text)
{
    return *text && text[strspn(text, TOKEN_CHARACTERS)] == '\0';
}

/* libcurl would send a line break as it is, and so start another header. */
static int check_message(const struct http_message *message, struct err *err)
{
    if (!is_token(message->method))
        return err_set_kind(err, ERR_USAGE, "'%s' is no HTTP method", message->method);
    DICT_EACH (header, message->headers) {
        if (!is_token(header->key->text))
            return err_set_kind(err, ERR_USAGE, "'%s' is no name for a header", header->key->text);
        if (strpbrk(header->value->text, "\r\n"))
            return err_set_kind(err, ERR_USAGE, "the header %s must not hold a line break", header->key->text);
    }
    return 0;
}

static size_t take_body(char *bytes, size_t unit, size_t length, void *context)
{
    struct reception *reception = context;
    reception->is_too_large = (int64_t)(reception->body.length + length) > reception->size_max;
    if (reception->is_too_large)
        return 0;
    buf_add(&reception->body, bytes, length);
    return length;
}

static const char *usual_spelling(struct arena *arena, const char *name)
{
    char *spelt = text_lower(arena, name);
    for (char *letter = spelt; *letter; letter++) {
        if (letter == spelt || letter[-1] == '-')
            *letter = (char)toupper((unsigned char)*letter);
    }
    return spelt;
}

static size_t take_header(char *bytes, size_t unit, size_t length, void *context)
{
    struct reception *reception = context;
    struct arena *arena = reception->arena;
    struct http_answer *answer = &reception->answer;
    char *line = text_strip(arena, arena_copy(arena, bytes, length));
    char *colon = strchr(line, ':');
    if (text_starts_with(line, "HTTP/")) {
        /* A proxy's answer, or an interim one, may have come before. */
        dict_clear(answer->headers);
        const char *code = strchr(line, ' ');
        const char *reason = code ? strchr(code + 1, ' ') : NULL;
        answer->reason = reason ? reason + 1 : "";
    } else if (colon) {
        *colon = '\0';
        const char *name = usual_spelling(arena, line);
        const char *earlier = dict_text(answer->headers, name, NULL);
        const char *value = text_strip(arena, colon + 1);
        dict_set_string(answer->headers, name, earlier ? text_concat(arena, earlier, ",", value, NULL) : value);
    }
    return length;
}

static struct curl_slist *header_lines(struct arena *arena, const struct http_message *message)
{
    struct curl_slist *lines = NULL;
    bool has_type = false;
    DICT_EACH (header, message->headers) {
        const char *name = header->key->text, *value = header->value->text;
        has_type |= strcasecmp(name, "Content-Type") == 0;
        /* To libcurl, "Name;" is an empty header, and "Name:" leaves out one of its own. */
        lines = curl.list_add(lines, text_concat(arena, name, *value ? ": " : ";", value, NULL));
    }
    if (!has_type && !text_equal(message->method, "POST"))
        lines = curl.list_add(lines, "Content-Type:");
    return curl.list_add(lines, "Expect:");
}

static void set_message(CURL *handle, const struct http_message *message)
{
    const struct value *body = message->body;
    if (text_equal(message->method, "HEAD")) {
        curl.set(handle, CURLOPT_NOBODY, 1L);
    } else if (body || !http_method_only_reads(message->method)) {
        curl.set(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)(body ? body->length : 0));
        curl.set(handle, CURLOPT_POSTFIELDS, body ? body->text : "");
    }
    curl.set(handle, CURLOPT_CUSTOMREQUEST, message->method);
    /* Asks for no compression, and still unpacks what comes compressed. */
    curl.set(handle, CURLOPT_ACCEPT_ENCODING, "identity");
    if (message->user) {
        curl.set(handle, CURLOPT_USERNAME, message->user);
        curl.set(handle, CURLOPT_PASSWORD, message->password ? message->password : "");
    }
    curl.set(handle, CURLOPT_SSLCERT, message->certificate);
    curl.set(handle, CURLOPT_SSLKEY, message->key);
}

static int report_failure(const struct reception *reception, CURLcode code, struct err *err)
{
    if (reception->is_too_large)
        return err_set(err, "the answer is larger than %lld bytes", (long long)reception->size_max);
    err_record(err, ERR_FAILED, "%s", *reception->problem ? reception->problem : curl.describe(code));
    if (code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT)
        err->errnum = EHOSTUNREACH;
    return -1;
}

static int send_once(const struct http_request *request, const struct http_message *message,
                     struct reception *reception, struct err *err)
{
    struct arena *arena = reception->arena;
    if (!has_scheme(request->url, "http://") && !has_scheme(request->url, "https://"))
        return err_set_kind(err, ERR_USAGE, "the URL must start with http:// or https://");
    CURL *handle = libcurl_open(arena, request, err);
    if (!handle)
        return -1;
    struct curl_slist *lines = header_lines(arena, message);
    set_message(handle, message);
    curl.set(handle, CURLOPT_HTTPHEADER, lines);
    curl.set(handle, CURLOPT_ERRORBUFFER, reception->problem);
    curl.set(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl.set(handle, CURLOPT_WRITEDATA, reception);
    curl.set(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl.set(handle, CURLOPT_HEADERDATA, reception);
    /* An API may think for long before its first byte, so only the request's own time limit counts. */
    curl.set(handle, CURLOPT_LOW_SPEED_TIME, 0L);

    CURLcode code = curl.perform(handle);
    long status = 0;
    const char *redirect = NULL;
    curl.info(handle, CURLINFO_RESPONSE_CODE, &status);
    curl.info(handle, CURLINFO_REDIRECT_URL, &redirect);
    reception->redirect = redirect ? arena_strdup(arena, redirect) : NULL;
    curl.cleanup(handle);
    curl.list_free(lines);
    reception->answer.status = (int)status;
    reception->answer.body = buf_value(&reception->body);
    return code == CURLE_OK ? 0 : report_failure(reception, code, err);
}

/* The scheme, host and port. */
static const char *origin_of(struct arena *arena, const char *url)
{
    const char *scheme_end = strstr(url, "://");
    size_t start = scheme_end ? (size_t)(scheme_end - url) + strlen("://") : 0;
    return text_lower(arena, arena_copy(arena, url, start + strcspn(url + start, "/?#")));
}

static void drop_header(struct arena *arena, struct http_message *message, const char *name)
{
    struct value *kept = dict_new(arena);
    DICT_EACH (header, message->headers) {
        if (strcasecmp(header->key->text, name) != 0)
            dict_put(kept, header->key, header->value);
    }
    message->headers = kept;
}

/* libcurl's own way would repeat a PUT without its body. */
static int follow(const struct reception *reception, struct http_request *request, struct http_message *message,
                  struct err *err)
{
    struct arena *arena = reception->arena;
    int status = reception->answer.status;
    if (has_scheme(request->url, "https://") && !has_scheme(reception->redirect, "https://"))
        return err_set(err, "the server redirects to a protocol that is less safe");
    bool ends_post = (status == 301 || status == 302) && text_equal(message->method, "POST");
    if (ends_post || (status == 303 && !text_equal(message->method, "HEAD"))) {
        message->method = "GET";
        message->body = NULL;
        drop_header(arena, message, "Content-Type");
        drop_header(arena, message, "Content-Length");
    }
    if (!text_equal(origin_of(arena, request->url), origin_of(arena, reception->redirect))) {
        message->user = message->password = message->certificate = message->key = NULL;
        drop_header(arena, message, "Authorization");
        drop_header(arena, message, "Cookie");
        drop_header(arena, message, "Host");
    }
    request->url = reception->redirect;
    return 0;
}

int http_exchange(struct arena *arena, const struct http_request *request, const struct http_message *message,
                  struct http_answer *ret, struct err *err)
{
    if (check_message(message, err) < 0)
        return -1;
    struct http_request next_request = *request;
    struct http_message next_message = *message;
    for (int redirects = 0; redirects <= HTTP_REDIRECTS_MAX; redirects++) {
        struct reception reception = {
            .arena = arena,
            .answer = { .reason = "", .headers = dict_new(arena) },
            .body = { .arena = arena },
            .size_max = request->size_max < HTTP_ANSWER_MAX ? request->size_max : HTTP_ANSWER_MAX,
        };
        if (send_once(&next_request, &next_message, &reception, err) < 0)
            return -1;
        if (!reception.redirect) {
            *ret = reception.answer;
            return 0;
        }
        if (follow(&reception, &next_request, &next_message, err) < 0)
            return -1;
    }
    return err_set(err, "the server redirects more than %d times", HTTP_REDIRECTS_MAX);
}
