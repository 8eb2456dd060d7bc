#include "common/net/resolve.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <time.h>

#include "common/log.h"
#include "common/text.h"

#define ANSWERS_MAX 32
#define NAME_SIZE 256

enum wanted {
    WANT_ADDRESSES,
    WANT_NAME, /* of an address */
    WANT_CANONICAL,
};

/* Static, because a thread that was given up on may still write to it. */
static struct lookup {
    atomic_bool busy;
    char question[NAME_SIZE];
    int family;
    enum wanted wanted;
    char answers[ANSWERS_MAX][NAME_SIZE];
    size_t count;
} lookup;

static void keep_answers(const struct addrinfo *found)
{
    if (lookup.wanted == WANT_CANONICAL) {
        if (found->ai_canonname)
            snprintf(lookup.answers[lookup.count++], NAME_SIZE, "%s", found->ai_canonname);
        return;
    }
    for (const struct addrinfo *at = found; at && lookup.count < ANSWERS_MAX; at = at->ai_next) {
        if (getnameinfo(at->ai_addr, at->ai_addrlen, lookup.answers[lookup.count], NAME_SIZE, NULL, 0,
                        lookup.wanted == WANT_NAME ? NI_NAMEREQD : NI_NUMERICHOST) == 0)
            lookup.count++;
    }
}

static void *look_up(void *unused)
{
    static const int flags[] = { [WANT_NAME] = AI_NUMERICHOST, [WANT_CANONICAL] = AI_CANONNAME };
    struct addrinfo hints = { .ai_flags = flags[lookup.wanted],
                              .ai_family = lookup.family,
                              .ai_socktype = SOCK_STREAM };
    struct addrinfo *found;
    if (getaddrinfo(lookup.question, NULL, &hints, &found) == 0) {
        keep_answers(found);
        freeaddrinfo(found);
    }
    lookup.busy = false;
    return NULL;
}

static bool run_with_deadline(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, look_up, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        lookup.busy = false;
        log_warning("Cannot look up %s: %s", lookup.question, strerror(failure));
        return false;
    }
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += RESOLVE_TIMEOUT_SECONDS;
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread);
    log_warning("Gave up looking up %s after %d seconds", lookup.question, RESOLVE_TIMEOUT_SECONDS);
    return false;
}

static struct value *ask(struct arena *arena, const char *question, int family, enum wanted wanted)
{
    struct value *answers = list_new(arena);
    if (strlen(question) >= NAME_SIZE || atomic_exchange(&lookup.busy, true))
        return answers;
    snprintf(lookup.question, sizeof lookup.question, "%s", question);
    lookup.family = family;
    lookup.wanted = wanted;
    lookup.count = 0;
    if (!run_with_deadline())
        return answers;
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
