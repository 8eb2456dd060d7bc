/* What the minion's settings say of every web request. */
#include "states/kit/http_settings.h"

#include "common/base/text.h"

static const char *setting_or_null(const struct value *opts, const char *name)
{
    const char *text = dict_text(opts, name, NULL);
    return text_is_empty(text) ? NULL : text;
}

struct http_request http_request_by_settings(struct arena *arena, const struct value *opts, const char *url)
{
    const char *proxy = setting_or_null(opts, "proxy_host");
    long long port = dict_int(opts, "proxy_port", 0);
    return (struct http_request){
        .url = url,
        .ca_bundle = setting_or_null(opts, "ca_bundle"),
        .proxy = proxy && port ? arena_printf(arena, "%s:%lld", proxy, port) : NULL,
        .proxy_user = setting_or_null(opts, "proxy_username"),
        .proxy_password = setting_or_null(opts, "proxy_password"),
        .no_proxy = text_join(arena, dict_get(opts, "no_proxy"), ","),
        .connect_seconds = dict_number(opts, "http_connect_timeout", 20),
        .total_seconds = dict_number(opts, "http_request_timeout", 3600),
        .size_max = dict_int(opts, "http_max_body", (int64_t)100 << 30),
    };
}
