/* From high data to low chunks: one flat dict for each name of each declared state. */
#include "common/base/repr.h"
#include "states/tree/compile/high.h"

struct lowering {
    struct arena *arena, *scratch;
    struct value *words; /* one copy of each keyword, module and function, for all chunks */
    struct value *chunks;
};

static struct value *word(struct lowering *lowering, const char *text)
{
    struct value *shared = dict_get(lowering->words, text);
    if (!shared) {
        shared = value_string(lowering->arena, text);
        dict_put(lowering->words, shared, shared);
    }
    return shared;
}

static void set(struct lowering *lowering, struct value *chunk, const char *keyword, struct value *value)
{
    dict_put(chunk, word(lowering, keyword), value);
}

static void set_origin(struct lowering *lowering, struct value *chunk, const struct value *body)
{
    if (dict_text(body, "__sls__", NULL))
        set(lowering, chunk, "__sls__", word(lowering, dict_text(body, "__sls__", NULL)));
    set(lowering, chunk, "__env__", word(lowering, dict_text(body, "__env__", "base")));
    const struct value *includers = dict_get(body, "__sls_included_from__");
    if (!includers)
        return;
    struct value *names = list_new(lowering->arena);
    LIST_EACH (name, includers)
        list_add(names, word(lowering, value_str(lowering->scratch, name)));
    set(lowering, chunk, "__sls_included_from__", names);
}

/* A name is text, so one that YAML took for a number, or for yes or no, is what was written. */
static struct value *copy_name(struct lowering *lowering, const struct value *name)
{
    if (value_is(name, V_INT) || value_is(name, V_FLOAT) || value_spelling(name))
        return value_string(lowering->arena, value_as_written(lowering->scratch, name));
    return value_copy(lowering->arena, name);
}

/* An entry of `names` is a name, or a mapping from one to arguments of its own. */
static struct value *chunk_for_name(struct lowering *lowering, const struct value *shared, const struct value *entry)
{
    struct value *chunk = value_shallow_copy(lowering->arena, shared);
    const struct entry *detailed = dict_at(entry, 0);
    set(lowering, chunk, "name", copy_name(lowering, detailed ? detailed->key : entry));
    LIST_EACH (argument, detailed ? detailed->value : NULL) {
        DICT_EACH (pair, argument)
            set(lowering, chunk, value_str(lowering->scratch, pair->key), value_copy(lowering->arena, pair->value));
    }
    return chunk;
}

static void add_named_chunks(struct lowering *lowering, const struct value *shared, const struct value *names,
                             struct value *function)
{
    struct value *seen = dict_new(lowering->scratch);
    struct value *by_name = dict_new(lowering->scratch);
    LIST_EACH (entry, names) {
        const char *text = value_spelling(entry) ? value_spelling(entry) : value_repr(lowering->scratch, entry);
        if (dict_get(seen, text))
            continue;
        dict_set_bool(seen, text, true);
        struct value *chunk = chunk_for_name(lowering, shared, entry);
        set(lowering, chunk, "name_order", value_int(lowering->arena, (int64_t)seen->length));
        set(lowering, chunk, "fun", function);
        /* Results are keyed by name, so of two entries for one name the later stands. */
        dict_set(by_name, value_str(lowering->scratch, dict_get(chunk, "name")), chunk);
    }
    DICT_EACH (named, by_name)
        list_add(lowering->chunks, named->value);
}

static struct value *name_or_id(struct lowering *lowering, const struct value *given, struct value *id)
{
    struct value *name = copy_name(lowering, given);
    return value_text(name) ? name : id;
}

static void lower_state(struct lowering *lowering, const struct entry *declaration, const struct entry *state)
{
    struct value *chunk = dict_new(lowering->arena);
    struct value *id = value_copy(lowering->arena, declaration->key);
    struct value *names = list_new(lowering->scratch);
    struct value *function = NULL;
    set(lowering, chunk, "state", word(lowering, state->key->text));
    set(lowering, chunk, "name", id);
    set_origin(lowering, chunk, declaration->value);
    set(lowering, chunk, "__id__", id);
    LIST_EACH (argument, state->value) {
        if (value_text(argument))
            function = word(lowering, argument->text);
        DICT_EACH (pair, argument) {
            const char *keyword = value_str(lowering->scratch, pair->key);
            if (text_equal(keyword, "names"))
                list_extend(names, pair->value);
            else if (text_equal(keyword, "name"))
                set(lowering, chunk, "name", name_or_id(lowering, pair->value, id));
            else if (!text_equal(keyword, "state"))
                set(lowering, chunk, keyword, value_copy(lowering->arena, pair->value));
        }
    }
    if (!function)
        return;
    if (names->length > 0) {
        add_named_chunks(lowering, chunk, names, function);
        return;
    }
    set(lowering, chunk, "fun", function);
    list_add(lowering->chunks, chunk);
}

struct value *high_to_low(struct arena *arena, const struct value *high)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(high->arena);
    struct lowering lowering = { arena, scratch, dict_new(scratch), list_new(arena) };
    DICT_EACH (declaration, high) {
        if (high_is_internal(declaration->key))
            continue;
        DICT_EACH (state, declaration->value) {
            if (!high_is_internal(state->key))
                lower_state(&lowering, declaration, state);
        }
    }
    return lowering.chunks;
}
