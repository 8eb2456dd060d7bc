/* Trying whether a peer accepts a connection. */
#include "common/net/probe.h"

#include <math.h>
#include <netdb.h>
#include <poll.h>
#include <stdint.h>

DEFINE_CLEANUP(struct addrinfo *, freeaddrinfo);

int net_probe(const char *address, unsigned port, double seconds, struct err *err)
{
    const char *peer = arena_printf(err->arena, "to %s port %u", address, port);
    struct addrinfo hints = { AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM };
    AUTO(freeaddrinfo) struct addrinfo *found = NULL;
    int failure = getaddrinfo(address, arena_printf(err->arena, "%u", port), &hints, &found);
    if (failure)
        return err_set(err, "connect %s: %s", peer, gai_strerror(failure));
    AUTO_CLOSE int fd = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || (connect(fd, found->ai_addr, found->ai_addrlen) < 0 && errno != EINPROGRESS))
        return err_sys(err, errno, "connect", peer);
    struct pollfd waiting = { fd, .events = POLLOUT };
    socklen_t size = sizeof failure;
    if (TEMP_FAILURE_RETRY(poll(&waiting, 1, (int)fmin(fmax(seconds, 0) * 1000, INT32_MAX))) <= 0)
        failure = ETIMEDOUT;
    else if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &size) < 0)
        failure = errno;
    if (failure)
        return err_sys(err, failure, "connect", peer);
    return 0;
}
