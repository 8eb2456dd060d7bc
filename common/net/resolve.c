/* Looking up names and addresses under a deadline. */
#include "common/net/resolve.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/os/deadline.h"

#define ANSWERS_MAX 32
#define NAME_SIZE 256
#define QUIET_SECONDS 10
/* No code of getaddrinfo's, which are negative. */
#define TIMED_OUT 1

enum wanted {
    WANT_ADDRESSES,
    WANT_NAMES, /* of an address */
    WANT_CANONICAL,
};

struct lookup {
    char question[NAME_SIZE];
    int family;
    enum wanted wanted;
    char answers[ANSWERS_MAX][NAME_SIZE];
    size_t count;
    int failure; /* from getaddrinfo */
};

static void keep(struct lookup *lookup, const char *answer)
{
    if (answer && lookup->count < ANSWERS_MAX)
        snprintf(lookup->answers[lookup->count++], NAME_SIZE, "%s", answer);
}

/* Only this older call tells the aliases, and /etc/hosts often has the qualified name among them. */
static void keep_names(struct lookup *lookup)
{
    struct in6_addr address;
    int family = strchr(lookup->question, ':') ? AF_INET6 : AF_INET;
    int failure;
    socklen_t size = family == AF_INET ? sizeof(struct in_addr) : sizeof address;
    struct hostent host, *found;
    char room[ANSWERS_MAX * NAME_SIZE];
    if (inet_pton(family, lookup->question, &address) != 1 ||
        gethostbyaddr_r(&address, size, family, &host, room, sizeof room, &found, &failure) != 0 || !found)
        return;
    keep(lookup, found->h_name);
    for (char **alias = found->h_aliases; *alias; alias++)
        keep(lookup, *alias);
}

static void look_up(void *data)
{
    struct lookup *lookup = data;
    if (lookup->wanted == WANT_NAMES) {
        keep_names(lookup);
        return;
    }
    bool canonical = lookup->wanted == WANT_CANONICAL;
    struct addrinfo hints = { canonical ? AI_CANONNAME : 0, lookup->family, .ai_socktype = SOCK_STREAM };
    struct addrinfo *found;
    lookup->failure = getaddrinfo(lookup->question, NULL, &hints, &found);
    if (lookup->failure != 0)
        return;
    for (const struct addrinfo *at = found; at; at = at->ai_next) {
        char text[NAME_SIZE];
        if (canonical)
            keep(lookup, at->ai_canonname);
        else if (getnameinfo(at->ai_addr, at->ai_addrlen, text, sizeof text, NULL, 0, NI_NUMERICHOST) == 0)
            keep(lookup, text);
    }
    freeaddrinfo(found);
}

/* `*failure` is 0, TIMED_OUT, or as from getaddrinfo. */
static struct value *ask(struct arena *arena, const char *question, int family, enum wanted wanted, int *failure)
{
    static double quiet_until;
    struct value *answers = list_new(arena);
    struct lookup lookup = { .family = family, .wanted = wanted };
    *failure = strlen(question) >= NAME_SIZE ? EAI_NONAME : TIMED_OUT;
    /* The host's own name is often in /etc/hosts, so it is worth a try whatever DNS did before. */
    bool quiet = wanted != WANT_CANONICAL && clock_monotonic_seconds() < quiet_until;
    if (strlen(question) >= NAME_SIZE || quiet)
        return answers;
    snprintf(lookup.question, sizeof lookup.question, "%s", question);
    if (!deadline_run(look_up, &lookup, sizeof lookup, RESOLVE_TIMEOUT_SECONDS)) {
        log_warning("Gave up looking up %s after %d seconds", question, RESOLVE_TIMEOUT_SECONDS);
        quiet_until = clock_monotonic_seconds() + QUIET_SECONDS;
        return answers;
    }
    *failure = lookup.failure;
    for (size_t index = 0; index < lookup.count; index++) {
        if (!list_contains_text(answers, lookup.answers[index]))
            list_add_string(answers, lookup.answers[index]);
    }
    return answers;
}

struct value *resolve_addresses(struct arena *arena, const char *name, int family)
{
    int failure;
    return ask(arena, name, family, WANT_ADDRESSES, &failure);
}

int resolve_addresses_checked(struct arena *arena, const char *name, int family, struct value **ret, struct err *err)
{
    int failure;
    *ret = ask(arena, name, family, WANT_ADDRESSES, &failure);
    if (failure == TIMED_OUT)
        return err_set(err, "looking up %s: DNS did not answer within %d seconds", name, RESOLVE_TIMEOUT_SECONDS);
    if (failure == EAI_AGAIN || failure == EAI_FAIL || failure == EAI_SYSTEM || failure == EAI_MEMORY)
        return err_set(err, "looking up %s: %s", name, gai_strerror(failure));
    return 0;
}

const char *resolve_name(struct arena *arena, const char *address)
{
    int failure;
    const struct value *names = ask(arena, address, AF_UNSPEC, WANT_NAMES, &failure);
    LIST_EACH (name, names) {
        if (strchr(name->text, '.'))
            return name->text;
    }
    return value_text(list_at(names, 0));
}

const char *resolve_host_name(struct arena *arena)
{
    struct utsname system;
    if (uname(&system) == 0)
        return arena_strdup(arena, system.nodename);
    return "localhost";
}

const char *resolve_qualified(struct arena *arena, const char *name)
{
    const char *address = value_text(list_at(resolve_addresses(arena, name, AF_UNSPEC), 0));
    const char *qualified = address ? resolve_name(arena, address) : NULL;
    return qualified ? qualified : name;
}

const char *resolve_canonical(struct arena *arena, const char *name)
{
    int failure;
    const char *canonical = value_text(list_at(ask(arena, name, AF_UNSPEC, WANT_CANONICAL, &failure), 0));
    if (failure == TIMED_OUT)
        return NULL;
    return canonical ? canonical : name;
}
