/* dig.*: asking the DNS, as templates for known_hosts and firewalls do. */
#include <arpa/inet.h>

#include "common/base/text.h"
#include "states/core/function.h"
#include "states/kit/tool.h"

struct dig_args {
    const char *name;
    const char *nameserver;
    bool resolve;
};

/* What follows the name, the time to live, the class and the type. */
static const char *record_data(const char *line)
{
    for (int field = 0; field < 4; field++) {
        line += strcspn(line, " \t");
        line += strspn(line, " \t");
    }
    return line;
}

/* dig exits with 0 after any reply, SERVFAIL and REFUSED too, and +short would hide which it was. */
static int read_reply(struct arena *arena, const char *output, struct value **ret, struct err *err)
{
    const struct value *lines = text_lines(arena, output, strlen(output));
    const char *status = "nothing";
    *ret = list_new(arena);
    LIST_EACH (line, lines) {
        const char *said = text_starts_with(line->text, ";; ->>HEADER<<-") ? strstr(line->text, "status: ") : NULL;
        if (said) {
            said += strlen("status: ");
            status = arena_copy(arena, said, strcspn(said, ","));
        } else if (line->length > 0 && line->text[0] != ';') {
            list_add_string(*ret, record_data(line->text));
        }
    }
    if (!text_equal(status, "NOERROR") && !text_equal(status, "NXDOMAIN"))
        return err_set(err, "the server answered %s", status);
    return 0;
}

static int look_up(struct call *call, const char *type, const char *name, const char *nameserver, struct value **ret,
                   struct err *err)
{
    bool reverse = text_equal(type, "PTR");
    struct value *argv = WORDS(call->arena, "dig", "+noall", "+comments", "+answer", "+ttlid", "+class", "+nomultiline",
                               "+noshort", reverse ? "-x" : "-q", name);
    words_add_option(argv, "-t", reverse ? NULL : type);
    if (nameserver)
        list_add(argv, value_printf(call->arena, "@%s", nameserver));
    const char *output;
    int status = tool_try(call->job, call->arena, argv, &output, err);
    if (status < 0)
        return -1;
    if (status > 0)
        return err_set(err, "looking up the %s records of %s: dig exited with %d: %s", type, name, status, output);
    if (read_reply(call->arena, output, ret, err) < 0)
        return err_note(err, "looking up the %s records of %s", type, name);
    int family = AF_UNSPEC;
    if (text_equal(type, "A"))
        family = AF_INET;
    else if (text_equal(type, "AAAA"))
        family = AF_INET6;
    /* The aliases on the way to an address are printed too. */
    for (size_t index = (*ret)->length; family != AF_UNSPEC && index-- > 0;) {
        struct in6_addr address;
        if (inet_pton(family, (*ret)->items[index]->text, &address) != 1)
            list_remove(*ret, index);
    }
    return 0;
}

/* The type is the function's own name. */
static int get_records(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct dig_args *args = bound;
    const char *type = text_after(call->function->name, "dig.");
    if (look_up(call, type, args->name, args->nameserver, ret, err) < 0)
        return -1;
    if (text_equal(type, "CNAME"))
        *ret = value_string(call->arena, text_join(call->arena, *ret, "\n"));
    return 0;
}

static int get_name_servers(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct dig_args *args = bound;
    struct value *names;
    if (look_up(call, "NS", args->name, args->nameserver, &names, err) < 0)
        return -1;
    *ret = args->resolve ? list_new(call->arena) : names;
    LIST_EACH (name, args->resolve ? names : NULL) {
        struct value *addresses;
        if (look_up(call, "A", name->text, args->nameserver, &addresses, err) < 0)
            return -1;
        list_extend(*ret, addresses);
    }
    return 0;
}

static int get_mail_servers(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct dig_args *args = bound;
    if (look_up(call, "MX", args->name, args->nameserver, ret, err) < 0)
        return -1;
    LIST_EACH (line, *ret) {
        struct value *record = text_words(call->arena, line->text);
        struct value *addresses = NULL;
        if (args->resolve && record->length == 2 &&
            look_up(call, "A", record->items[1]->text, args->nameserver, &addresses, err) < 0)
            return -1;
        if (list_length(addresses) > 0)
            list_set(record, 1, list_at(addresses, 0));
        list_set(*ret, line_index, record);
    }
    return 0;
}

#define SERVER_PARAM PARAM(dig_args, nameserver, P_STRING, .doc = "The server to ask.")
#define DOMAIN_PARAM PARAM_NAMED(dig_args, name, "domain", P_STRING, .required = true, .doc = "The domain.")
#define RESOLVE_PARAM(fallback_)                                                                                       \
    PARAM(dig_args, resolve, P_BOOL, .fallback = (fallback_), .doc = "Give addresses, not names.")

static const struct param host_params[] = {
    PARAM_NAMED(dig_args, name, "host", P_STRING, .required = true, .doc = "The name; for PTR, the address."),
    SERVER_PARAM,
};
static const struct param name_server_params[] = { DOMAIN_PARAM, RESOLVE_PARAM("true"), SERVER_PARAM };
static const struct param mail_server_params[] = { DOMAIN_PARAM, RESOLVE_PARAM("false"), SERVER_PARAM };

static const struct function dig_functions[] = {
    { "dig.A", get_records, SIGNATURE(dig_args, host_params), .doc = "Return a name's IPv4 addresses." },
    { "dig.AAAA", get_records, SIGNATURE(dig_args, host_params), .doc = "Return a name's IPv6 addresses." },
    { "dig.CNAME", get_records, SIGNATURE(dig_args, host_params), .doc = "Return what a name is an alias of." },
    { "dig.PTR", get_records, SIGNATURE(dig_args, host_params), .doc = "Return an address's names." },
    { "dig.TXT", get_records, SIGNATURE(dig_args, host_params), .doc = "Return a name's text records." },
    { "dig.NS", get_name_servers, SIGNATURE(dig_args, name_server_params), .doc = "Return a domain's name servers." },
    { "dig.MX", get_mail_servers, SIGNATURE(dig_args, mail_server_params),
      .doc = "Return a domain's mail servers, each after its preference." },
};
REGISTER_FUNCTIONS(dig_functions);
