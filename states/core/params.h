/*
 * One table describes the arguments of a function or state. It checks and converts a call's values into a plain
 * struct, and it feeds sys.doc, the reference and `pinch check`. Rows are in Salt's positional order.
 */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* With its groups spread out. */
#define PARAMS_MAX 96

struct optional_bool {
    bool set, value;
};

struct optional_int {
    bool set;
    int64_t value;
};

/* Null counts as not given, except for P_ANY, which keeps it, and P_BOOL, where it is false. */
enum param_type {
    P_ANY,             /* NULL when not given */
    P_STRING,          /* numbers and booleans become their text; a NUL inside is refused */
    P_OPTIONAL_STRING, /* the same, except that null, false and "" give NULL, even in place of a fallback */
    P_PATH,            /* a string in which a leading ~ or ~user is expanded */
    P_ABS_PATH,        /* such a path that then starts with a slash */
    P_BOOL,            /* by truth, except that the strings "false", "no", "off" and "0" are false */
    P_INT,             /* also from a string of digits */
    P_FLOAT,           /* also from an integer or a string */
    P_OPTIONAL_BOOL,   /* for arguments where None means "leave it alone" */
    P_OPTIONAL_INT,
    P_LIST,     /* any other value becomes a list of one */
    P_DICT,     /* a list of dicts, as state files write them, is joined into one */
    P_REST,     /* *args: the remaining positional arguments, never NULL */
    P_KEYWORDS, /* **kwargs: all keywords that no row names, never NULL */
    P_IGNORED,
    P_UNSUPPORTED,
    P_EXTRAS_IGNORED,
    P_GROUP,
};

/* The type of field that each kind of row fills. PARAM does not compile for a field of another type. */
typedef struct value *P_ANY_FIELD, *P_LIST_FIELD, *P_DICT_FIELD, *P_REST_FIELD, *P_KEYWORDS_FIELD;
typedef const char *P_STRING_FIELD, *P_OPTIONAL_STRING_FIELD, *P_PATH_FIELD, *P_ABS_PATH_FIELD;
typedef bool P_BOOL_FIELD;
typedef int64_t P_INT_FIELD;
typedef double P_FLOAT_FIELD;
typedef struct optional_bool P_OPTIONAL_BOOL_FIELD;
typedef struct optional_int P_OPTIONAL_INT_FIELD;

struct param {
    const char *name;
    const char *alias;    /* an older spelling */
    const char *fallback; /* the default, as text; for P_ANY, "true", "false" and digits are typed */
    const char *doc;      /* one sentence; for P_IGNORED and P_UNSUPPORTED, the reason */
    const struct param *group;
    uint16_t offset;
    uint8_t group_count;
    uint8_t type; /* enum param_type */
    bool required;
    bool is_refused; /* see PARAM_REFUSED */
};

/* clang-format off */
/* For an argument whose name is not a usable field name, like `default` or `stdin`. */
#define PARAM_NAMED(args, field, name_, type_, ...) \
    { .name = name_, .type = type_, \
      .offset = _Generic(((struct args *)0)->field, type_##_FIELD: offsetof(struct args, field)), __VA_ARGS__ }
#define PARAM(args, field, type_, ...) PARAM_NAMED(args, field, #field, type_, __VA_ARGS__)
/* The rows of another table, filling a struct that is a field of this one. */
#define PARAM_GROUP(args, field, table) \
    { .type = P_GROUP, .offset = offsetof(struct args, field), .group = (table), .group_count = ARRAY_LENGTH(table) }
/* Accepted, because it changes nothing that pinch does. */
#define PARAM_IGNORED(name_, reason) { .name = #name_, .type = P_IGNORED, .doc = (reason) }
/* Salt has it and pinch does not: a true value hands the call to Salt's library, or else fails it with the reason. */
#define PARAM_UNSUPPORTED(name_, reason) { .name = #name_, .type = P_UNSUPPORTED, .doc = (reason) }
/* The same, but it always fails: Salt would do harm with it, or could not honour it beside pinch. */
#define PARAM_REFUSED(name_, reason) { .name = #name_, .type = P_UNSUPPORTED, .doc = (reason), .is_refused = true }
/* Where Salt swallows unknown keywords: they are accepted, with a warning. Without this row they fail the call. */
#define PARAM_EXTRAS_IGNORED { .name = "kwargs", .type = P_EXTRAS_IGNORED }

#define SIGNATURE(args, table) { .params = (table), .count = ARRAY_LENGTH(table), .args_size = sizeof(struct args) }
/* clang-format on */

/* All zero for a function that takes nothing. */
struct signature {
    const struct param *params;
    uint16_t count, args_size;
    struct value *(*other_names)(struct arena *arena); /* that a misspelt keyword may have meant; or NULL */
};

/* Spreads groups out, in order. Returns the number of rows. */
size_t params_flatten(const struct signature *signature, struct param rows[static PARAMS_MAX]);

/* Whether a caller can give this row by its name. */
bool param_is_named(const struct param *row);

/* "'mdoe' (did you mean 'mode'?)", for a keyword that no row names. */
const char *params_describe_unknown(struct arena *arena, const struct signature *signature, const char *keyword);

/* Whether such a keyword is close to one that limits when a thing runs, or who may reach it. Ignoring that does harm.
 */
bool params_misspells_guard(struct arena *arena, const struct signature *signature, const char *keyword);

struct binding {
    void *args;             /* the filled struct, whose values are borrowed from the call */
    struct value *warnings; /* strings, or NULL */
};

/*
 * `positional` and `keywords` may be NULL. Keywords that start with two underscores are the caller's bookkeeping and
 * are passed over. Fails with ERR_USAGE, or ERR_UNAVAILABLE for an unsupported argument; `owner` names the function.
 */
int params_bind(struct arena *arena, const char *owner, const struct signature *signature,
                const struct value *positional, const struct value *keywords, struct binding *ret, struct err *err);

/* What a call gives that the signature cannot take. */
struct param_gaps {
    struct value *unsupported; /* the names of such rows that have a true value */
    struct value *rejected;    /* the keywords that no row names, and that fail the call */
    bool has_refused;          /* one of those rows is a PARAM_REFUSED */
};

/* Finds none when the arguments do not even fit the rows, as when there are too many. */
struct param_gaps params_find_gaps(struct arena *arena, const struct signature *signature,
                                   const struct value *positional, const struct value *keywords);
