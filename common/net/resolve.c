#include "common/net/resolve.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "common/clock.h"
#include "common/deadline.h"
#include "common/log.h"
#include "common/text.h"

#define ANSWERS_MAX 32
#define NAME_SIZE 256
#define QUIET_SECONDS 10

enum wanted {
    WANT_ADDRESSES,
    WANT_NAME, /* of an address */
    WANT_CANONICAL,
};

struct lookup {
    char question[NAME_SIZE];
    int family;
    enum wanted wanted;
    char answers[ANSWERS_MAX][NAME_SIZE];
    size_t count;
};

static void keep_answers(struct lookup *lookup, const struct addrinfo *found)
{
    if (lookup->wanted == WANT_CANONICAL) {
        if (found->ai_canonname)
            snprintf(lookup->answers[lookup->count++], NAME_SIZE, "%s", found->ai_canonname);
        return;
    }
    for (const struct addrinfo *at = found; at && lookup->count < ANSWERS_MAX; at = at->ai_next) {
        if (getnameinfo(at->ai_addr, at->ai_addrlen, lookup->answers[lookup->count], NAME_SIZE, NULL, 0,
                        lookup->wanted == WANT_NAME ? NI_NAMEREQD : NI_NUMERICHOST) == 0)
            lookup->count++;
    }
}

static void look_up(void *data)
{
    static const int flags[] = { [WANT_NAME] = AI_NUMERICHOST, [WANT_CANONICAL] = AI_CANONNAME };
    struct lookup *lookup = data;
    struct addrinfo hints = { flags[lookup->wanted], lookup->family, .ai_socktype = SOCK_STREAM }, *found;
    if (getaddrinfo(lookup->question, NULL, &hints, &found) == 0) {
        keep_answers(lookup, found);
        freeaddrinfo(found);
    }
}

static struct value *ask(struct arena *arena, const char *question, int family, enum wanted wanted)
{
    static double quiet_until;
    struct value *answers = list_new(arena);
    struct lookup lookup = { .family = family, .wanted = wanted };
    if (strlen(question) >= NAME_SIZE || clock_monotonic_seconds() < quiet_until)
        return answers;
    snprintf(lookup.question, sizeof lookup.question, "%s", question);
    if (!deadline_run(look_up, &lookup, sizeof lookup, RESOLVE_TIMEOUT_SECONDS)) {
        log_warning("Gave up looking up %s after %d seconds", question, RESOLVE_TIMEOUT_SECONDS);
        quiet_until = clock_monotonic_seconds() + QUIET_SECONDS;
    }
    for (size_t index = 0; index < lookup.count; index++) {
        if (!list_contains_text(answers, lookup.answers[index]))
            list_add_string(answers, lookup.answers[index]);
    }
    return answers;
}

struct value *resolve_addresses(struct arena *arena, const char *name, int family)
{
    return ask(arena, name, family, WANT_ADDRESSES);
}

const char *resolve_name(struct arena *arena, const char *address)
{
    return value_text(list_at(ask(arena, address, AF_UNSPEC, WANT_NAME), 0));
}

const char *resolve_host_name(struct arena *arena)
{
    struct utsname system;
    return uname(&system) == 0 ? arena_strdup(arena, system.nodename) : "localhost";
}

const char *resolve_qualified(struct arena *arena, const char *name)
{
    const char *address = value_text(list_at(resolve_addresses(arena, name, AF_UNSPEC), 0));
    const char *qualified = address ? resolve_name(arena, address) : NULL;
    return qualified ? qualified : name;
}

const char *resolve_canonical(struct arena *arena, const char *name)
{
    const char *canonical = value_text(list_at(ask(arena, name, AF_UNSPEC, WANT_CANONICAL), 0));
    return canonical ? canonical : name;
}
