/* Asking nginx about itself, and signalling it. */
#include "common/base/text.h"
#include "common/net/http_exchange.h"
#include "common/proc/proc.h"
#include "common/text/regex.h"
#include "states/job/module.h"
#include "states/kit/http_settings.h"
#include "states/kit/signal_tool.h"
#include "states/kit/tool.h"

struct nginx_args {
    const char *signal, *url;
};

static int ask(struct call *call, const char *option, struct proc_result *ret, struct err *err)
{
    return host_query(call->job, call->arena, &(struct proc_spec){ .argv = WORDS(call->arena, "nginx", option) }, ret,
                      err);
}

/* nginx describes itself on standard error. */
static int ask_lines(struct call *call, const char *option, struct value **ret, struct err *err)
{
    struct proc_result result;
    if (ask(call, option, &result, err) < 0)
        return -1;
    if (result.status != 0)
        return err_set(err, "nginx %s: %s", option, tool_complaint(call->arena, &result));
    *ret = text_lines(call->arena, result.err->text, result.err->length);
    return 0;
}

static int nginx_version(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *lines;
    if (ask_lines(call, "-v", &lines, err) < 0)
        return -1;
    const char *slash = lines->length > 0 ? strrchr(list_at(lines, 0)->text, '/') : NULL;
    if (!slash)
        return err_set(err, "nginx -v names no version");
    *ret = value_string(call->arena, slash + 1);
    return 0;
}

static int split_arguments(const char *text, struct value *arguments, struct err *err)
{
    struct regex *argument;
    if (regex_compile(arguments->arena, "(?:'[^']*'|\\S)+", 0, &argument, err) < 0)
        return -1;
    struct regex_match match = regex_scan(argument, text, strlen(text));
    int found;
    while ((found = regex_next(&match, err)) > 0)
        list_add(arguments, regex_group(arguments->arena, &match, 0));
    return found;
}

static int nginx_build_info(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *lines;
    if (ask_lines(call, "-V", &lines, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    struct value *info = dict_child_list(*ret, "info");
    LIST_EACH (line, lines) {
        const char *arguments = text_after(line->text, "configure arguments:");
        if (!arguments)
            list_add(info, line);
        else if (split_arguments(arguments, dict_child_list(*ret, "build arguments"), err) < 0)
            return -1;
    }
    return 0;
}

static int nginx_configtest(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct proc_result result;
    if (ask(call, "-t", &result, err) < 0)
        return -1;
    bool passed = result.status == 0;
    *ret = dict_new(call->arena);
    dict_set_string(*ret, "comment", passed ? "Syntax OK" : "Syntax Error");
    dict_set_string(*ret, passed ? "stdout" : "stderr", text_strip_end(call->arena, result.err->text));
    dict_set_bool(*ret, "result", passed);
    return 0;
}

static int nginx_signal(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct nginx_args *args = bound;
    if (!list_contains_text(text_words(call->arena, "start reopen stop quit reload"), args->signal))
        return err_set_kind(err, ERR_USAGE, "signal must be start, reopen, stop, quit or reload, not '%s'",
                            args->signal);
    const char *program = proc_which(call->arena, "nginx");
    struct value *argv = WORDS(call->arena, program ? program : "nginx");
    if (!text_equal(args->signal, "start"))
        words_add_option(argv, "-s", args->signal);
    return signal_tool_send(call, "nginx", argv, ret, err);
}

static int nginx_status(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    /* In the order of the numbers on the page. */
    static const char *const counters[] = {
        "active connections", "accepted", "handled", "requests", "reading", "writing", "waiting",
    };
    const struct nginx_args *args = bound;
    struct arena *arena = call->arena;
    const char *shown = http_redact(arena, args->url);
    struct http_request request = http_request_by_settings(arena, call->job->opts, args->url);
    request.proxy = NULL;
    struct http_answer answer;
    if (http_exchange(arena, &request, &(struct http_message){ .method = "GET" }, &answer, err) < 0)
        return err_note(err, "asking %s", shown);
    if (answer.status != 200)
        return err_set(err, "%s answered with HTTP status %d", shown, answer.status);

    struct value *numbers = list_new(arena);
    const struct value *words = text_words(arena, answer.body->text);
    LIST_EACH (word, words) {
        int64_t number;
        if (text_to_int(word->text, 10, &number))
            list_add(numbers, value_int(arena, number));
    }
    if (!text_starts_with(answer.body->text, "Active connections:") || numbers->length != ARRAY_LENGTH(counters))
        return err_set(err, "%s is no stub_status page", shown);
    *ret = dict_new(arena);
    for (size_t index = 0; index < ARRAY_LENGTH(counters); index++)
        dict_set(*ret, counters[index], list_at(numbers, index));
    return 0;
}

static const struct param signal_params[] = {
    PARAM(nginx_args, signal, P_STRING, .required = true, .doc = "start, reopen, stop, quit or reload."),
};

static const struct param status_params[] = {
    PARAM(nginx_args, url, P_STRING, .fallback = "http://127.0.0.1/status", .doc = "The stub_status page."),
};

static const struct function nginx_functions[] = {
    { "nginx.version", nginx_version, .doc = "Return nginx's version." },
    { "nginx.build_info", nginx_build_info, .doc = "Return how nginx was built." },
    { "nginx.configtest", nginx_configtest, .doc = "Have nginx check its configuration." },
    { "nginx.signal", nginx_signal, .signature = SIGNATURE(nginx_args, signal_params),
      .doc = "Start, stop or reload nginx." },
    { "nginx.status", nginx_status, .signature = SIGNATURE(nginx_args, status_params),
      .doc = "Return nginx's counts of connections and requests." },
};
REGISTER_FUNCTIONS(nginx_functions);

static bool is_installed(struct job *job, struct arena *arena)
{
    return proc_which(arena, "nginx") != NULL;
}

static const struct module nginx_modules[] = {
    { "nginx", .is_installed = is_installed },
};
REGISTER_MODULES(nginx_modules);
