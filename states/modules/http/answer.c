/* Sending a query, and putting its answer as Salt does. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/codec/json.h"
#include "common/codec/yaml.h"
#include "common/text/encoding.h"
#include "states/modules/http/query.h"

#define ANSWER "the answer"

/* Text in the character set that the server names, or else in UTF-8. What is neither stays bytes. */
static struct value *body_of(struct arena *arena, const struct query *query, const struct http_answer *answer)
{
    struct value *body = answer->body;
    const char *type = text_lower(arena, dict_text(answer->headers, "Content-Type", ""));
    const char *charset = dict_text(text_fields(arena, text_split(arena, type, ";"), '='), "charset", NULL);
    struct err undecodable = { .arena = arena };
    struct value *text;
    if (charset && text_starts_with(type, "text/") &&
        encoding_decode(arena, text_replace(arena, charset, "\"", ""), body, &text, &undecodable) == 0)
        return text;
    if (query->args->decode_body && utf8_valid(body->text, body->length))
        return body;
    return value_bytes(arena, body->text, body->length);
}

static int add_decoded(struct arena *arena, const struct query *query, const struct http_answer *answer,
                       struct value *result, struct err *err)
{
    struct value *body = dict_get(result, "body");
    const char *type = query->args->decode_type;
    if (text_equal(type, "auto"))
        type = dict_text(answer->headers, "Content-Type", "json");
    if (strstr(type, "xml")) {
        /* Salt's library would send the request again. */
        enum err_kind kind = http_method_only_reads(query->message.method) ? ERR_UNAVAILABLE : ERR_FAILED;
        return err_set_kind(err, kind, "the request was sent, but pinch does not decode its answer, which is XML");
    }
    if (!strstr(type, "json") && !strstr(type, "yaml")) {
        dict_set(result, "text", body);
        return 0;
    }
    size_t mark = utf8_bom_length(body->text, body->length);
    struct value *data;
    int status;
    if (strstr(type, "json"))
        status = json_decode(arena, body->text + mark, body->length - mark, ANSWER, &data, err);
    else
        status = yaml_decode(arena, body->text + mark, body->length - mark, ANSWER, &data, err);
    if (status == 0)
        dict_set(result, "dict", data);
    return status;
}

int query_send(struct arena *arena, const struct query *query, struct value **ret, struct err *err)
{
    struct value *result = dict_new(arena);
    *ret = result;
    struct http_answer answer;
    if (http_exchange(arena, &query->request, &query->message, &answer, err) < 0) {
        if (err->kind != ERR_FAILED)
            return -1;
        if (query->wants_status)
            dict_set_int(result, "status", 0);
        dict_set_string(result, "error", err->text);
        err_clear(err);
        return 0;
    }
    struct value *body = body_of(arena, query, &answer);
    if (query->args->raise_error && answer.status >= 300) {
        const char *reason = *answer.reason ? answer.reason : "Unknown";
        dict_set_int(result, "status", answer.status);
        dict_set(result, "error", value_printf(arena, "HTTP %d: %s", answer.status, reason));
        dict_set(result, "body", body);
        return 0;
    }
    dict_set(result, "body", body);
    if (query->wants_status)
        dict_set_int(result, "status", answer.status);
    if (query->args->headers)
        dict_set(result, "headers", answer.headers);
    if (query->args->decode && add_decoded(arena, query, &answer, result, err) < 0)
        return -1;
    if (query->wants_text)
        dict_set(result, "text", body);
    return 0;
}

bool query_may_repeat(const struct query *query, double deadline)
{
    double left = deadline - clock_monotonic_seconds();
    if (left <= 0)
        return false;
    double pause = query->args->request_interval;
    if (pause > 0)
        clock_sleep(pause < left ? pause : left);
    return true;
}
