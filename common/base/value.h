/*
 * The data of YAML, JSON, msgpack and templates, with Python's semantics: lists and dicts are mutable and shared by
 * reference, dicts keep insertion order, and 1 == 1.0 == True. Scalars never change once made.
 *
 * Storing a value in a container keeps its scratch arena alive as long as the container (arena_pin); store a
 * value_copy to let the scratch arena go. Readers accept NULL for "absent" wherever they take a const value.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "common/base/arena.h"

/* Decoders refuse deeper nesting, and recursive walks stop here, which also ends those of a list inside itself. */
#define VALUE_DEPTH_MAX 200

struct buf;

enum value_type {
    V_NULL,
    V_BOOL,
    V_INT,
    V_FLOAT,
    V_STRING, /* UTF-8 when it came from text; file content and command output may hold any bytes */
    V_BYTES,
    V_LIST,
    V_DICT,
    V_OBJECT, /* private to the layer that made it, such as a template's macro */
};

/* A Python type that behaves as its base type does, except where it is asked for. */
enum value_flavor {
    FLAVOR_PLAIN,
    FLAVOR_TUPLE,  /* V_LIST */
    FLAVOR_SET,    /* V_LIST */
    FLAVOR_MARKUP, /* V_STRING that is safe as HTML */
};

struct entry {
    struct value *key, *value;
    uint32_t hash;
};

struct object_class {
    const char *name;
    void (*repr)(const struct value *self, struct buf *out);
};

struct value {
    uint8_t type;          /* enum value_type */
    uint8_t flavor;        /* enum value_flavor */
    uint8_t capacity_log2; /* of a list or dict that has storage */
    bool is_ordered : 1;   /* a dict that Salt holds as an OrderedDict, whose keys the yaml filter leaves unsorted */
    bool has_spelling : 1; /* see value_with_spelling */
    uint32_t line;         /* where a decoder found it, from 1; 0 when unknown */
    struct arena *arena;   /* NULL for null and the booleans, which are shared constants */
    union {
        bool boolean;
        int64_t integer;
        double real;
        const char *text; /* V_STRING, V_BYTES: followed by a NUL, and may hold NULs */
        struct value **items;
        struct entry *entries;
        void *object;
    };
    union {
        size_t length; /* bytes, items or entries */
        const struct object_class *object_class;
    };
};

struct value *value_null(void);
struct value *value_bool(bool boolean);
struct value *value_int(struct arena *arena, int64_t integer);
struct value *value_float(struct arena *arena, double real);
struct value *value_string(struct arena *arena, const char *text);
struct value *value_string_n(struct arena *arena, const char *text, size_t length);
struct value *value_string_or_null(struct arena *arena, const char *text);
/* No copy: `text` ends in a NUL and lives as long as the arena. */
struct value *value_string_borrowed(struct arena *arena, const char *text, size_t length);
PRINTF_LIKE(2, 3) struct value *value_printf(struct arena *arena, const char *format, ...);
struct value *value_bytes(struct arena *arena, const void *bytes, size_t length);
struct value *value_object(struct arena *arena, const struct object_class *object_class, void *object);

/* A copy of a number or boolean that remembers how it was written, such as 1.10 or yes. As data it is the same. */
struct value *value_with_spelling(struct arena *arena, const struct value *scalar, const char *spelling);
/* NULL for a value that remembers none. */
const char *value_spelling(const struct value *value);

static inline bool value_is(const struct value *value, enum value_type type)
{
    return value && value->type == type;
}

/* Absent or null. */
static inline bool value_is_none(const struct value *value)
{
    return !value || value->type == V_NULL;
}

/* The text of a string or bytes; NULL for anything else. */
static inline const char *value_text(const struct value *value)
{
    return value_is(value, V_STRING) || value_is(value, V_BYTES) ? value->text : NULL;
}

static inline size_t list_length(const struct value *list)
{
    return value_is(list, V_LIST) ? list->length : 0;
}

static inline size_t dict_length(const struct value *dict)
{
    return value_is(dict, V_DICT) ? dict->length : 0;
}

bool value_is_text(const struct value *value, const char *text);
bool value_truthy(const struct value *value);
/* Reads a bool, int or float; false for anything else. */
bool value_number(const struct value *value, double *ret);
bool value_equal(const struct value *a, const struct value *b);
/* Python's ordering as -1, 0 or 1; false when the two have none, like a string and a number. */
bool value_order(const struct value *a, const struct value *b, int *ret);
/* "str", "int", "NoneType" and so on. */
const char *value_type_name(const struct value *value);

/* A deep copy that shares nothing. What lies below VALUE_DEPTH_MAX, and objects, are shared instead. */
struct value *value_copy(struct arena *arena, const struct value *value);
/* A new list or dict of the same members; any other value is copied. */
struct value *value_shallow_copy(struct arena *arena, const struct value *value);

struct value *list_new(struct arena *arena);
/* The arguments end with NULL. */
__attribute__((sentinel)) struct value *list_of_strings(struct arena *arena, ...);
void list_add(struct value *list, struct value *item);
void list_add_string(struct value *list, const char *text);
void list_extend(struct value *list, const struct value *more);
void list_insert(struct value *list, size_t index, struct value *item);
void list_set(struct value *list, size_t index, struct value *item);
void list_remove(struct value *list, size_t index);
void list_reverse(struct value *list);
bool list_contains(const struct value *list, const struct value *item);
bool list_contains_text(const struct value *list, const char *text);
/* Stable and ascending. Items that have no order among them are grouped by type. */
void list_sort(struct value *list);

/* NULL past the end, or when `list` is no list. */
static inline struct value *list_at(const struct value *list, size_t index)
{
    return index < list_length(list) ? list->items[index] : NULL;
}

struct value *dict_new(struct arena *arena);
/* NULL when the key is absent or `dict` is no dict, so lookups can be chained. */
struct value *dict_lookup(const struct value *dict, const struct value *key);
struct value *dict_get_n(const struct value *dict, const char *key, size_t length);

/* Inline, so that the compiler measures a literal key. */
static inline struct value *dict_get(const struct value *dict, const char *key)
{
    return dict_get_n(dict, key, strlen(key));
}

/* What dicts index their text keys by. */
uint32_t dict_hash_text(const char *text);

/* Each gives `fallback` when the key is absent, null or of another type; dict_flag takes any value's truth. */
const char *dict_text(const struct value *dict, const char *key, const char *fallback);
int64_t dict_int(const struct value *dict, const char *key, int64_t fallback);
double dict_number(const struct value *dict, const char *key, double fallback);
bool dict_flag(const struct value *dict, const char *key, bool fallback);

/* An existing key keeps its place. */
void dict_put(struct value *dict, struct value *key, struct value *value);
void dict_set(struct value *dict, const char *key, struct value *value);
/* NULL text stores null. */
void dict_set_string(struct value *dict, const char *key, const char *text);
void dict_set_int(struct value *dict, const char *key, int64_t integer);
void dict_set_bool(struct value *dict, const char *key, bool boolean);
/* The dict or list under `key`, put there first unless one is. */
struct value *dict_child(struct value *dict, const char *key);
struct value *dict_child_list(struct value *dict, const char *key);
/* Each returns what was removed, or NULL. */
struct value *dict_delete(struct value *dict, const struct value *key);
struct value *dict_remove(struct value *dict, const char *key);
void dict_clear(struct value *dict);
void dict_update(struct value *dict, const struct value *more);
/* Like dict_update, but a dict in both is merged in turn. */
void dict_merge(struct value *dict, const struct value *more);
struct value *dict_keys(struct arena *arena, const struct value *dict);

static inline struct entry *dict_at(const struct value *dict, size_t index)
{
    return index < dict_length(dict) ? &dict->entries[index] : NULL;
}

/* `list` and `dict` are evaluated each round, and may be NULL or of another type, which counts as empty. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the first argument is a name to declare */
#define LIST_EACH(item, list)                                                                                          \
    for (struct value *item = list_at(list, 0), *item##_first = item; item##_first; item##_first = NULL)               \
        for (size_t item##_index = 0; item; item = list_at(list, ++item##_index))
#define DICT_EACH(pair, dict)                                                                                          \
    for (struct entry *pair = dict_at(dict, 0), *pair##_first = pair; pair##_first; pair##_first = NULL)               \
        for (size_t pair##_index = 0; pair; pair = dict_at(dict, ++pair##_index))
/* NOLINTEND(bugprone-macro-parentheses) */
