/*
 * A function that can fail returns -1 and fills a `struct err err = { .arena = arena };`. Layers add context on the
 * way up, and the top reports once: "hashing the source: open motd: Permission denied". Branch on fields, not text.
 */
#pragma once

#include "common/base/arena.h"

enum err_kind {
    ERR_FAILED,
    ERR_USAGE,       /* the caller's arguments are wrong */
    ERR_UNAVAILABLE, /* no such function, state or feature here */
    ERR_MISSING,     /* a file, folder, user or group that the work needs does not exist */
    ERR_DENIED,      /* the host's policy refuses */
};

struct err {
    struct arena *arena; /* holds the text, so it must outlive the work that fails */
    const char *text;
    const char *op, *path; /* the failed system call and its object, or NULL */
    int errnum;            /* 0 when no system call failed */
    enum err_kind kind;
};

PRINTF_LIKE(3, 4) void err_record(struct err *err, enum err_kind kind, const char *format, ...);
PRINTF_LIKE(2, 3) void err_prepend(struct err *err, const char *format, ...);
void err_record_errno(struct err *err, int errnum, const char *op, const char *path);
void err_clear(struct err *err);

/* Compilers and analysers must see the -1 to follow `return err_set(...)`. */
static inline int err_failure(void)
{
    return -1;
}

/* Each evaluates to -1. The arguments may refer to err->text. */
#define err_set(err, ...) (err_record(err, ERR_FAILED, __VA_ARGS__), err_failure())
#define err_set_kind(err, kind, ...) (err_record(err, kind, __VA_ARGS__), err_failure())
#define err_note(err, ...) (err_prepend(err, __VA_ARGS__), err_failure())

/* "op path: cause". `path` may be NULL. ENOENT gives ERR_MISSING; EPERM names a capability that we lack. */
static inline int err_sys(struct err *err, int errnum, const char *op, const char *path)
{
    err_record_errno(err, errnum, op, path);
    return -1;
}
