/*
 * A dict is an array of entries in insertion order. A small one is searched in line. A larger one has an
 * open-addressing index of twice its capacity behind the entries, whose slots hold an entry's position plus one.
 */
#include <math.h>
#include <string.h>

#include "common/base/value.h"

#define FIRST_CAPACITY_LOG2 2
#define INDEXED_FROM_LOG2 4
#define GOLDEN_RATIO UINT64_C(0x9E3779B97F4A7C15)

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * GOLDEN_RATIO;
    return hash ^ (hash >> 32);
}

/* Up to eight bytes, by reads that may overlap, which spares a loop. */
static inline uint64_t last_word(const unsigned char *at, size_t length)
{
    uint32_t head, tail;
    if (length == 0)
        return 0;
    if (length < sizeof head)
        return (uint64_t)at[0] << 16 | (uint64_t)at[length / 2] << 8 | at[length - 1];
    memcpy(&head, at, sizeof head);
    memcpy(&tail, at + length - sizeof tail, sizeof tail);
    return (uint64_t)head << 32 | tail;
}

/* Eight bytes at a time: every lookup of a setting or an argument comes through here. */
static inline uint32_t hash_bytes(const void *bytes, size_t length)
{
    const unsigned char *at = bytes;
    uint64_t hash = length;
    uint64_t word;
    for (; length > sizeof word; length -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = mix(hash, word);
    }
    return (uint32_t)mix(mix(hash, last_word(at, length)), 0);
}

static uint32_t hash_scalar(const struct value *key)
{
    double number;
    if (value_text(key))
        return hash_bytes(key->text, key->length);
    if (!value_number(key, &number))
        return key->type;
    /* Equal numbers of different types, and the two zeros, must hash alike. */
    number = fabs(number);
    return hash_bytes(&number, sizeof number);
}

static inline uint32_t hash_key(const struct value *key)
{
    if (key->type == V_STRING)
        return hash_bytes(key->text, key->length);
    uint32_t hash = hash_scalar(key);
    LIST_EACH (item, key)
        hash = (uint32_t)mix(mix(hash, 0), hash_scalar(item));
    return hash;
}

static size_t slot_count(unsigned capacity_log2)
{
    if (capacity_log2 >= INDEXED_FROM_LOG2)
        return (size_t)2 << capacity_log2;
    return 0;
}

static size_t storage_size(unsigned capacity_log2)
{
    return (sizeof(struct entry) << capacity_log2) + slot_count(capacity_log2) * sizeof(uint32_t);
}

static uint32_t *slots_of(const struct value *dict)
{
    return (uint32_t *)(dict->entries + ((size_t)1 << dict->capacity_log2));
}

static void index_add(struct value *dict, size_t position)
{
    size_t count = slot_count(dict->capacity_log2);
    if (count == 0)
        return;
    uint32_t *slots = slots_of(dict);
    size_t slot = dict->entries[position].hash & (count - 1);
    while (slots[slot])
        slot = (slot + 1) & (count - 1);
    slots[slot] = (uint32_t)position + 1;
}

static void index_rebuild(struct value *dict)
{
    size_t count = slot_count(dict->capacity_log2);
    if (count == 0)
        return;
    memset(slots_of(dict), 0, count * sizeof(uint32_t));
    for (size_t position = 0; position < dict->length; position++)
        index_add(dict, position);
}

/* Most keys are strings, which are compared here without a call for their type. */
static inline bool same_key(const struct value *a, const struct value *b)
{
    if (a->type == V_STRING && b->type == V_STRING)
        return a->length == b->length && (a->text == b->text || memcmp(a->text, b->text, a->length) == 0);
    return value_equal(a, b);
}

static inline struct entry *find(const struct value *dict, const struct value *key, uint32_t hash)
{
    size_t count = slot_count(dict->capacity_log2);
    if (count == 0) {
        DICT_EACH (pair, dict) {
            if (pair->hash == hash && same_key(pair->key, key))
                return pair;
        }
        return NULL;
    }
    const uint32_t *slots = slots_of(dict);
    for (size_t slot = hash & (count - 1); slots[slot]; slot = (slot + 1) & (count - 1)) {
        struct entry *pair = &dict->entries[slots[slot] - 1];
        if (pair->hash == hash && same_key(pair->key, key))
            return pair;
    }
    return NULL;
}

static struct value text_key(const char *text, size_t length)
{
    return (struct value){ .type = V_STRING, .text = text, .length = length };
}

struct value *dict_lookup(const struct value *dict, const struct value *key)
{
    const struct entry *pair = NULL;
    if (dict_length(dict) > 0 && key)
        pair = find(dict, key, hash_key(key));
    return pair ? pair->value : NULL;
}

struct value *dict_get_n(const struct value *dict, const char *key, size_t length)
{
    struct value wanted = text_key(key, length);
    const struct entry *pair = NULL;
    if (dict_length(dict) > 0)
        pair = find(dict, &wanted, hash_bytes(key, length));
    return pair ? pair->value : NULL;
}

uint32_t dict_hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

const char *dict_text(const struct value *dict, const char *key, const char *fallback)
{
    const char *text = value_text(dict_get(dict, key));
    return text ? text : fallback;
}

int64_t dict_int(const struct value *dict, const char *key, int64_t fallback)
{
    const struct value *value = dict_get(dict, key);
    return value_is(value, V_INT) ? value->integer : fallback;
}

double dict_number(const struct value *dict, const char *key, double fallback)
{
    double number;
    if (value_number(dict_get(dict, key), &number))
        return number;
    return fallback;
}

bool dict_flag(const struct value *dict, const char *key, bool fallback)
{
    const struct value *value = dict_get(dict, key);
    if (value_is_none(value))
        return fallback;
    return value_truthy(value);
}

static void make_room(struct value *dict)
{
    if (dict->entries && dict->length < (size_t)1 << dict->capacity_log2)
        return;
    size_t old_size = dict->entries ? storage_size(dict->capacity_log2) : 0;
    dict->capacity_log2 = dict->entries ? dict->capacity_log2 + 1 : FIRST_CAPACITY_LOG2;
    dict->entries = arena_grow(dict->arena, dict->entries, old_size, storage_size(dict->capacity_log2));
    index_rebuild(dict);
}

void dict_put(struct value *dict, struct value *key, struct value *value)
{
    uint32_t hash = hash_key(key);
    struct entry *pair = find(dict, key, hash);
    if (!pair) {
        make_room(dict);
        arena_pin(key->arena, dict->arena);
        pair = &dict->entries[dict->length];
        *pair = (struct entry){ .key = key, .hash = hash };
        index_add(dict, dict->length++);
    }
    arena_pin(value->arena, dict->arena);
    pair->value = value;
}

void dict_set(struct value *dict, const char *key, struct value *value)
{
    dict_put(dict, value_string(dict->arena, key), value);
}

void dict_set_string(struct value *dict, const char *key, const char *text)
{
    dict_set(dict, key, value_string_or_null(dict->arena, text));
}

void dict_set_int(struct value *dict, const char *key, int64_t integer)
{
    dict_set(dict, key, value_int(dict->arena, integer));
}

void dict_set_bool(struct value *dict, const char *key, bool boolean)
{
    dict_set(dict, key, value_bool(boolean));
}

static struct value *child_of_type(struct value *dict, const char *key, enum value_type type)
{
    struct value *child = dict_get(dict, key);
    if (!value_is(child, type)) {
        if (type == V_DICT)
            child = dict_new(dict->arena);
        else
            child = list_new(dict->arena);
        dict_set(dict, key, child);
    }
    return child;
}

struct value *dict_child(struct value *dict, const char *key)
{
    return child_of_type(dict, key, V_DICT);
}

struct value *dict_child_list(struct value *dict, const char *key)
{
    return child_of_type(dict, key, V_LIST);
}

struct value *dict_delete(struct value *dict, const struct value *key)
{
    struct entry *pair = NULL;
    if (dict_length(dict) > 0)
        pair = find(dict, key, hash_key(key));
    if (!pair)
        return NULL;
    struct value *removed = pair->value;
    dict->length--;
    memmove(pair, pair + 1, (size_t)(dict->entries + dict->length - pair) * sizeof *pair);
    index_rebuild(dict);
    return removed;
}

struct value *dict_remove(struct value *dict, const char *key)
{
    struct value wanted = text_key(key, strlen(key));
    return dict_delete(dict, &wanted);
}

void dict_clear(struct value *dict)
{
    dict->length = 0;
    index_rebuild(dict);
}

static void merge_to_depth(struct value *dict, const struct value *more, unsigned levels)
{
    DICT_EACH (pair, more) {
        struct value *old = NULL;
        if (levels > 0 && value_is(pair->value, V_DICT))
            old = dict_lookup(dict, pair->key);
        if (!value_is(old, V_DICT))
            dict_put(dict, pair->key, pair->value);
        else if (old != pair->value)
            merge_to_depth(old, pair->value, levels - 1);
    }
}

void dict_update(struct value *dict, const struct value *more)
{
    merge_to_depth(dict, more, 0);
}

void dict_merge(struct value *dict, const struct value *more)
{
    merge_to_depth(dict, more, VALUE_DEPTH_MAX);
}

struct value *dict_keys(struct arena *arena, const struct value *dict)
{
    struct value *keys = list_new(arena);
    DICT_EACH (pair, dict)
        list_add(keys, pair->key);
    return keys;
}
