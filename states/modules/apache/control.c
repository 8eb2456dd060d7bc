/* Asking Apache about itself, and signalling it, through apachectl. */
#include "common/base/text.h"
#include "states/kit/signal_tool.h"
#include "states/kit/tool.h"

struct control_args {
    const char *signal;
};

static const char *control_program(struct arena *arena)
{
    return proc_which(arena, "apache2ctl") ? "apache2ctl" : "apachectl";
}

static int ask_lines(struct call *call, const char *option, struct value **ret, struct err *err)
{
    const char *answer;
    if (tool_ask(call->job, call->arena, WORDS(call->arena, control_program(call->arena), option), &answer, err) < 0)
        return -1;
    *ret = text_lines(call->arena, answer, strlen(answer));
    return 0;
}

static int apache_version(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *lines;
    if (ask_lines(call, "-v", &lines, err) < 0)
        return -1;
    *ret = dict_get(text_fields(call->arena, lines, ':'), "Server version");
    return *ret ? 0 : err_set(err, "apachectl -v names no version");
}

static int apache_fullversion(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct arena *arena = call->arena;
    struct value *lines;
    if (ask_lines(call, "-V", &lines, err) < 0)
        return -1;
    *ret = dict_new(arena);
    struct value *definitions = dict_child_list(*ret, "compiled_with");
    LIST_EACH (line, lines) {
        const char *text = text_strip(arena, line->text);
        const char *colon = strstr(text, ": ");
        if (text_starts_with(text, "-D ")) {
            list_add_string(definitions, text_after(text, "-D "));
        } else if (colon) {
            const char *name = text_lower(arena, arena_copy(arena, text, (size_t)(colon - text)));
            dict_set_string(*ret, text_replace(arena, name, " ", "_"), text_strip(arena, colon + 1));
        }
    }
    return 0;
}

static int apache_modules(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *lines;
    if (ask_lines(call, "-M", &lines, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    struct value *built_in = dict_child_list(*ret, "static"), *loaded = dict_child_list(*ret, "shared");
    LIST_EACH (line, lines) {
        const struct value *words = text_words(call->arena, line->text);
        if (value_is_text(list_at(words, 1), "(static)"))
            list_add(built_in, list_at(words, 0));
        else if (value_is_text(list_at(words, 1), "(shared)"))
            list_add(loaded, list_at(words, 0));
    }
    return 0;
}

static int apache_servermods(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *lines;
    if (ask_lines(call, "-l", &lines, err) < 0)
        return -1;
    *ret = list_new(call->arena);
    LIST_EACH (line, lines) {
        if (text_ends_with(line->text, ".c"))
            list_add_string(*ret, text_strip(call->arena, line->text));
    }
    return 0;
}

static int apache_directives(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct arena *arena = call->arena;
    struct value *lines;
    if (ask_lines(call, "-L", &lines, err) < 0)
        return -1;
    *ret = dict_new(arena);
    const char *directive = "";
    LIST_EACH (line, lines) {
        const char *description = text_after(line->text, "\t");
        const char *so_far = dict_text(*ret, directive, NULL);
        if (!description)
            directive = line->text;
        else if (so_far)
            dict_set_string(*ret, directive, text_concat(arena, so_far, "\n", description, NULL));
        else
            dict_set_string(*ret, directive, description);
    }
    return 0;
}

/* `place` is such as "(/etc/apache2/sites-enabled/shop.conf:1)". */
static struct value *add_host(struct value *address, const char *key, struct value *name, const struct value *place)
{
    struct value *host = dict_child(address, key);
    dict_set(host, "vhost", name);
    dict_set_string(host, "conf", text_replace(host->arena, text_replace(host->arena, place->text, "(", ""), ")", ""));
    return host;
}

static int apache_vhosts(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *lines;
    if (ask_lines(call, "-S", &lines, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    struct value *address = NULL;
    LIST_EACH (line, lines) {
        const struct value *words = text_words(call->arena, line->text);
        struct value **word = words->items;
        if (text_ends_with(line->text, "is a NameVirtualHost"))
            address = dict_child(*ret, word[0]->text);
        else if (address && words->length >= 4 && value_is_text(word[0], "default"))
            add_host(address, "default", word[2], word[3]);
        else if (address && words->length >= 5 && value_is_text(word[0], "port"))
            dict_set(add_host(address, word[3]->text, word[3], word[4]), "port", word[1]);
    }
    return 0;
}

static int apache_signal(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct control_args *args = bound;
    struct arena *arena = call->arena;
    if (list_contains_text(text_words(arena, "configtest status fullstatus"), args->signal))
        return signal_tool_ask(call, WORDS(arena, control_program(arena), args->signal), ret, err);
    if (list_contains_text(text_words(arena, "start stop restart graceful graceful-stop"), args->signal))
        return signal_tool_send(call, "apache", WORDS(arena, control_program(arena), "-k", args->signal), ret, err);
    return err_set_kind(err, ERR_USAGE, "apachectl has no signal '%s'", args->signal);
}

static const struct param signal_params[] = {
    PARAM(control_args, signal, P_STRING, .required = true,
          .doc = "start, stop, restart, graceful, graceful-stop, configtest, status or fullstatus."),
};

static const struct function control_functions[] = {
    { "apache.version", apache_version, .doc = "Return Apache's version." },
    { "apache.fullversion", apache_fullversion, .doc = "Return Apache's version, and how it was built." },
    { "apache.modules", apache_modules, .doc = "List the modules that the configuration loads." },
    { "apache.servermods", apache_servermods, .doc = "List the modules that are compiled in." },
    { "apache.directives", apache_directives, .doc = "Describe the directives that Apache knows." },
    { "apache.vhosts", apache_vhosts, .doc = "List the virtual hosts that share an address." },
    { "apache.signal", apache_signal, .signature = SIGNATURE(control_args, signal_params),
      .doc = "Start, stop or reload Apache, or have it check its configuration." },
};
REGISTER_FUNCTIONS(control_functions);
