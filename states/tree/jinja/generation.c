/*
 * Lets a long loop give its memory back. Once it has taken enough, the loop works in an arena of its own, and swaps
 * that for a new one now and then. Storing a value in an older list or dict would pin the old arena, so the usual
 * stores avoid it: a small scalar is copied out at once, and one that replaces another, such as a string being built,
 * is noted and moves along at each swap. Any other store pins, which costs memory and nothing else.
 */
#include "states/tree/jinja/runtime.h"

#define SWAP_BYTES ((size_t)256 << 10)
#define SMALL_BYTES 512

static bool is_young_scalar(const struct jinja *jinja, const struct value *holder, const struct value *value)
{
    const struct generation *generation = jinja->generation;
    return generation && generation->arena == jinja->arena && value->arena == jinja->arena &&
           holder->arena != jinja->arena && value->type < V_LIST;
}

struct value *jinja_for_keeping(struct jinja *jinja, const struct value *holder, struct value *value)
{
    bool is_small = !value_text(value) || value->length <= SMALL_BYTES;
    if (is_small && is_young_scalar(jinja, holder, value))
        return value_copy(holder->arena, value);
    return value;
}

static bool note_slot(struct generation *generation, struct value *dict, struct value *key)
{
    for (size_t index = 0; index < generation->slot_count; index++) {
        if (generation->slots[index].dict == dict && value_equal(generation->slots[index].key, key))
            return true;
    }
    if (generation->slot_count == ARRAY_LENGTH(generation->slots))
        return false;
    generation->slots[generation->slot_count++] = (struct slot){ dict, key };
    return true;
}

void jinja_store(struct jinja *jinja, struct value *dict, struct value *key, struct value *value)
{
    bool replaces = jinja->generation && key->type < V_LIST && dict_lookup(dict, key);
    if (!replaces || !is_young_scalar(jinja, dict, value) || !note_slot(jinja->generation, dict, key)) {
        dict_put(dict, replaces ? key : jinja_for_keeping(jinja, dict, key), jinja_for_keeping(jinja, dict, value));
        return;
    }
    /* A value without an arena pins none. */
    value->arena = NULL;
    dict_put(dict, key, value);
    value->arena = jinja->arena;
}

void generation_begin(struct jinja *jinja, struct generation *generation)
{
    generation->outer = jinja->generation;
    generation->outer_arena = jinja->arena;
    generation->arena = NULL;
    generation->used = arena_used(jinja->arena);
    generation->slot_count = 0;
}

/* `jinja` has already moved on from `old`. */
static void retire(struct jinja *jinja, const struct generation *old)
{
    for (size_t index = 0; index < old->slot_count; index++) {
        const struct slot *slot = &old->slots[index];
        const struct value *value = dict_lookup(slot->dict, slot->key);
        if (value && value->arena == old->arena && value->type < V_LIST)
            jinja_store(jinja, slot->dict, value_copy(jinja->arena, slot->key), value_copy(jinja->arena, value));
    }
    if (old->arena)
        arena_free(old->arena);
}

bool generation_swap(struct jinja *jinja, struct generation *generation)
{
    if (arena_used(jinja->arena) <= generation->used + SWAP_BYTES)
        return false;
    struct generation old = *generation;
    jinja->arena = generation->arena = arena_scratch(generation->outer_arena);
    jinja->generation = generation;
    generation->slot_count = 0;
    retire(jinja, &old);
    generation->used = arena_used(jinja->arena);
    return true;
}

void generation_end(struct jinja *jinja, struct generation *generation)
{
    jinja->arena = generation->outer_arena;
    jinja->generation = generation->outer;
    retire(jinja, generation);
}
