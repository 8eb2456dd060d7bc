/* A command's confinement, described as data. docs/sandbox.md says what each level holds. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

#define SANDBOX_WRITE_MAX 256

/* From the weakest. */
enum sandbox_level {
    SANDBOX_OFF,
    SANDBOX_DEFAULT,
    SANDBOX_STRICT
};

struct sandbox {
    enum sandbox_level level;

    /* What a mapping opens or limits. A limit of 0 is none. */
    const struct value *write;
    bool network;
    uint64_t capabilities;
    uint64_t memory, pids;

    /*
     * Paths that `write` does not open: those that cannot be read, cannot change, and cannot be moved. `read_only`
     * serves the lower levels too.
     */
    const struct value *hidden, *read_only, *pinned;
};

/* Reads off, default, strict or a mapping. */
int sandbox_parse(struct arena *arena, const struct value *given, struct sandbox *ret, struct err *err);

/* Bytes, or K, M, G or T of 1024 each. At least 1M. */
bool sandbox_parse_size(struct arena *arena, const char *text, uint64_t *ret);

/* As a user would write it. */
const char *sandbox_describe(struct arena *arena, const struct sandbox *sandbox);
const char *sandbox_capability_names(struct arena *arena, uint64_t capabilities);

/* Takes the links out of `write`. A path that does not exist is dropped, or with `must_exist` an error. */
int sandbox_resolve(struct arena *arena, struct sandbox *sandbox, bool must_exist, struct err *err);

/* What both allow. Their paths are resolved. */
struct sandbox sandbox_narrow(struct arena *arena, const struct sandbox *a, const struct sandbox *b);
