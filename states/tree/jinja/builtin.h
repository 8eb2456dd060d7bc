/* Filters, tests, global functions and methods. */
#pragma once

#include "common/base/registry.h"

#define BUILTIN_PARAMETERS_MAX 12

struct arguments;
struct jinja;

/*
 * `signature` is as in Python: "s: str, width: int=4, *args, **kwargs". `run` gets one value for each parameter, with
 * the subject of a filter, test or method first. A default of None admits None; one of `...` gives NULL.
 *
 *   (no type)          any value but a strictly undefined one
 *   any                an undefined value too
 *   data               a tree of data; if it holds an undefined value, that is the result
 *   str, int, number   must be one; a bool counts as an int
 *   dict               must be one
 *   text, flag, list   anything, made a string, a bool, or a list of what it iterates over, which may be itself
 */
struct builtin {
    const char *name;
    const char *signature;
    struct value *(*run)(struct jinja *jinja, struct value **arg, int variant);
    int variant;        /* tells rows that share a `run` apart */
    bool looks_outside; /* at the host or the network */
};

/* clang-format off */
#define BUILTIN(name_, run_, signature_) { .name = (name_), .signature = (signature_), .run = (run_) }
#define VARIANT(name_, run_, variant_, signature_) \
    { .name = (name_), .signature = (signature_), .run = (run_), .variant = (variant_) }
#define OUTSIDE(name_, run_, variant_, signature_) \
    { .name = (name_), .signature = (signature_), .run = (run_), .variant = (variant_), .looks_outside = true }
/* clang-format on */

#define REGISTER_FILTERS(table) REGISTER_TABLE("pinch_jinja_filters", table)
#define REGISTER_TESTS(table) REGISTER_TABLE("pinch_jinja_tests", table)
#define REGISTER_GLOBALS(table) REGISTER_TABLE("pinch_jinja_globals", table)

/* Each gives NULL for an unknown name. */
const struct builtin *jinja_find_filter(const char *name);
const struct builtin *jinja_find_test(const char *name);
const struct builtin *jinja_find_global(const char *name);
/* In a table that ends with a row of zeros. `table` may be NULL. */
const struct builtin *builtin_find(const struct builtin *table, const char *name);

/* `subject` is NULL for a function; `arguments` may be NULL. */
struct value *jinja_apply(struct jinja *jinja, const struct builtin *builtin, struct value *subject,
                          const struct arguments *arguments);
/* A function or a bound method as a value. */
struct value *jinja_callable(struct jinja *jinja, const struct builtin *builtin, struct value *subject);
