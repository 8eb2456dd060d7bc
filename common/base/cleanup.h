/* Scope-bound ownership for what does not live in an arena. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* After DEFINE_CLEANUP(T, release), `AUTO(release) T x` is released at the end of its scope unless it is NULL. */
#define AUTO(release) __attribute__((cleanup(release##_at_scope_end)))
#define DEFINE_CLEANUP(type, release)                                                                                  \
    __attribute__((unused)) static inline void release##_at_scope_end(__typeof__(type) *held)                          \
    {                                                                                                                  \
        int saved = errno;                                                                                             \
        if (*held)                                                                                                     \
            (void)release(*held);                                                                                      \
        errno = saved;                                                                                                 \
    }                                                                                                                  \
    struct allow_semicolon

#define AUTO_CLOSE __attribute__((cleanup(fd_close)))
#define AUTO_FREE __attribute__((cleanup(free_at_scope_end)))

/* Closes *fd if it is open and marks it closed. Keeps errno. Not for a written file, whose close can fail. */
static inline void fd_close(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

/* Moves a descriptor out of an AUTO_CLOSE variable. */
static inline int fd_take(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

static inline void free_at_scope_end(void *pointer_address)
{
    free(*(void **)pointer_address);
}
