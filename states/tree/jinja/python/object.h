/* What a template can do with a value, by Python's rules. */
#pragma once

#include "states/tree/jinja/builtin.h"
#include "states/tree/jinja/python/str.h"
#include "states/tree/jinja/runtime.h"

/* Every V_OBJECT in a template has one of these as its class. What is NULL, the object cannot do. */
struct jinja_class {
    struct object_class base;
    const struct builtin *methods;
    /* Leaves `*ret` alone for an attribute that it lacks. */
    bool (*attribute)(struct jinja *jinja, struct value *self, struct value *name, struct value **ret);
    struct value *(*call)(struct jinja *jinja, struct value *self, const struct arguments *arguments);
    struct value *(*items)(struct jinja *jinja, struct value *self);
    size_t (*length)(const struct value *self);
    int (*contains)(struct jinja *jinja, struct value *self, struct value *wanted);
    struct value *(*text)(const struct value *self);
    bool is_indexed; /* by position in its items */
};

/* A class that can do nothing for a value that is no object. */
const struct jinja_class *class_of(const struct value *value);
/* The object of a value of that class, or NULL. */
void *object_of(const struct value *value, const struct jinja_class *wanted);

/* undefined.c */
PRINTF_LIKE(2, 3) struct value *jinja_undefined(struct jinja *jinja, const char *format, ...);
/* `subject` is NULL for a variable. */
struct value *jinja_missing(struct jinja *jinja, const struct value *subject, const struct value *key);
/* The kind that prints as nothing, whatever the settings. */
struct value *jinja_nothing(struct jinja *jinja);
bool is_undefined(const struct value *value);
bool is_strictly_undefined(const struct value *value);
/* Each passes NULL on. The first fails on a strictly undefined value, the second on any undefined one. */
struct value *jinja_readable(struct jinja *jinja, struct value *value);
struct value *jinja_defined(struct jinja *jinja, struct value *value);

/* object.c. Each passes a NULL value on as a failure. */
int jinja_truth(struct jinja *jinja, struct value *value);
/* str(), but Markup stays Markup. */
struct value *jinja_text(struct jinja *jinja, struct value *value);
/* Markup, escaped unless it is Markup already. */
struct value *jinja_escape(struct jinja *jinja, struct value *value);
bool is_iterable(const struct value *value);
/* A V_LIST of what the value iterates over. A list gives itself, so do not change the result. */
struct value *jinja_items(struct jinja *jinja, struct value *value);
int64_t jinja_length(struct jinja *jinja, struct value *value);
/* The value, if it can be a key. */
struct value *jinja_hashable(struct jinja *jinja, struct value *value);
/* NULL when the value has no such method. */
const struct builtin *jinja_method(const struct value *subject, const char *name);
/* `subject.name` in Python, where a key of a dict is no attribute. */
struct value *jinja_python_attribute(struct jinja *jinja, struct value *subject, struct value *name);
/* `subject.name` and `subject[key]` in a template: each falls back on the other. */
struct value *jinja_attribute(struct jinja *jinja, struct value *subject, struct value *name);
struct value *jinja_item(struct jinja *jinja, struct value *subject, struct value *key);
/* `bounds` are the start, the stop and the step, each null or an integer. */
struct value *jinja_slice(struct jinja *jinja, struct value *subject, struct value *const bounds[3]);
struct value *jinja_call(struct jinja *jinja, struct value *callee, const struct arguments *arguments);

/* Reads an int or a bool. */
bool value_integer(const struct value *value, int64_t *ret);
bool is_plain_list(const struct value *value);
/* A new list, tuple or set with the items of `items`, which may be NULL. A set's items must be distinct. */
struct value *list_copy(struct arena *arena, const struct value *items, enum value_flavor flavor);
struct value *tuple_of_two(struct arena *arena, struct value *first, struct value *second);

/* operators.c */
struct value *jinja_sign(struct jinja *jinja, enum operation operation, struct value *value);
struct value *jinja_arithmetic(struct jinja *jinja, enum operation operation, struct value *left, struct value *right);
/* For OP_EQUAL to OP_NOT_IN. */
int jinja_compare(struct jinja *jinja, enum operation operation, struct value *left, struct value *right);
/* A new list of `items` in the order of `keys`, one for each. Stable, also in reverse. */
struct value *jinja_sorted(struct jinja *jinja, const struct value *items, const struct value *keys, bool reverse);
struct value *jinja_truncate_float(struct jinja *jinja, double real);

/* views.c */
enum view_kind {
    VIEW_KEYS,
    VIEW_VALUES,
    VIEW_ITEMS,
};

struct value *jinja_view(struct jinja *jinja, struct value *dict, enum view_kind kind);
struct value *dict_pairs(struct arena *arena, const struct value *dict);

/* Gives 1 and may replace `*item`, or 0 to pass over it. */
typedef int generator_step(struct jinja *jinja, const void *settings, struct value **item);
/* Runs through `source` once, as late as it can. `step` may be NULL; `settings` live in `jinja->arena`. */
struct value *jinja_generator(struct jinja *jinja, struct value *source, generator_step *step, const void *settings);
/* The first item of any iterable: 1, or 0 for none. */
int jinja_first(struct jinja *jinja, struct value *iterable, struct value **ret);

/* print.c */
/* What {{ value }} writes. */
struct value *jinja_print(struct jinja *jinja, struct value *value);
/* pprint.pformat() */
struct value *jinja_pretty(struct jinja *jinja, struct value *value);

/* format_percent.c and format_braces.c */
struct value *jinja_format_percent(struct jinja *jinja, struct value *format, struct value *operand);
struct value *jinja_format_braces(struct jinja *jinja, struct value *format, const struct arguments *arguments);

/* The methods of the built-in types. */
extern const struct builtin str_methods[], bytes_methods[], list_methods[], tuple_methods[], set_methods[],
    dict_methods[];
/* str.join() and str.replace(). Markup escapes what it takes in. */
struct value *jinja_join(struct jinja *jinja, const struct value *separator, const struct value *texts);
struct value *jinja_replace(struct jinja *jinja, const struct value *text, const struct value *old,
                            struct value *replacement, int64_t limit);
/* dict.update(), from a dict or from pairs. `source` may be NULL. */
struct value *jinja_update(struct jinja *jinja, struct value *dict, struct value *source);
/* set(), in the order of first appearance, or ascending for integers. */
struct value *jinja_set(struct jinja *jinja, struct value *iterable);

enum set_operation {
    SET_UNION,
    SET_INTERSECTION,
    SET_DIFFERENCE,
    SET_SYMMETRIC_DIFFERENCE,
};

struct value *jinja_combine_sets(struct jinja *jinja, enum set_operation operation, struct value *left,
                                 struct value *right);
