/* The caps on a render's depth, steps and size. */
#include <inttypes.h>

#include "states/tree/jinja/python/object.h"

/* Text is cheap next to a node. */
#define BYTES_PER_STEP 64

bool jinja_spend(struct jinja *jinja, size_t steps)
{
    struct jinja_shared *shared = jinja->shared;
    shared->steps += steps;
    if (shared->steps > shared->steps_max)
        return jinja_fail(jinja, "the template takes more than %" PRIu64 " steps", shared->steps_max);
    if (arena_used(jinja->arena) > shared->memory_ceiling)
        return jinja_fail(jinja, "the template takes more than %zu MiB of memory",
                          (shared->size_max >> 20) * JINJA_MEMORY_FACTOR);
    return true;
}

bool jinja_afford(struct jinja *jinja, uint64_t count, size_t size)
{
    if (size > 0 && count > jinja->shared->size_max / size)
        return jinja_fail(jinja, "a string or list would take more than %zu MiB", jinja->shared->size_max >> 20);
    return true;
}

/* `*bytes` counts about as much as the value would take in print. */
static bool weigh(struct jinja *jinja, const struct value *value, unsigned depth, size_t *bytes)
{
    if (depth > VALUE_DEPTH_MAX)
        return jinja_fail(jinja, "a list or dict holds itself, or is nested more than %d deep", VALUE_DEPTH_MAX);
    const struct jinja_class *class = class_of(value);
    if (class->contains && class->items) /* a view prints what it looks at */
        value = class->items(jinja, (struct value *)value);
    size_t length = value_text(value) ? value->length : 0;
    *bytes += length + sizeof(struct value *);
    if (!jinja_spend(jinja, 1 + length / BYTES_PER_STEP) || !jinja_afford(jinja, *bytes, 1))
        return false;
    LIST_EACH (item, value) {
        if (!weigh(jinja, item, depth + 1, bytes))
            return false;
    }
    DICT_EACH (pair, value) {
        if (!weigh(jinja, pair->key, depth + 1, bytes) || !weigh(jinja, pair->value, depth + 1, bytes))
            return false;
    }
    return true;
}

bool jinja_weigh(struct jinja *jinja, const struct value *value)
{
    size_t bytes = 0;
    return weigh(jinja, value, 0, &bytes);
}

struct value *jinja_find_undefined(const struct value *value)
{
    struct value *found = NULL;
    if (is_strictly_undefined(value))
        found = (struct value *)value;
    for (size_t index = 0; !found && index < list_length(value); index++)
        found = jinja_find_undefined(list_at(value, index));
    DICT_EACH (pair, value) {
        if (!found)
            found = jinja_find_undefined(pair->value);
    }
    return found;
}

bool jinja_enter(struct jinja *jinja, struct frame *frame, const char *verb, struct template *template)
{
    if (jinja->shared->call_depth >= JINJA_CALL_DEPTH_MAX)
        return jinja_fail(jinja, "macros, imports and includes are nested more than %d deep", JINJA_CALL_DEPTH_MAX);
    jinja->shared->call_depth++;
    *frame = (struct frame){ verb, jinja->template, jinja->line, jinja->frames };
    jinja->frames = frame;
    jinja->template = template;
    return true;
}

void jinja_leave(struct jinja *jinja, const struct frame *frame)
{
    jinja->shared->call_depth--;
    jinja->frames = frame->outer;
    jinja->template = frame->template;
    jinja->line = frame->line;
}

bool jinja_push(struct jinja *jinja)
{
    if (++jinja->shared->stack > JINJA_STACK_MAX)
        return jinja_fail(jinja, "expressions and tags are nested more than %d deep in all", JINJA_STACK_MAX);
    return jinja_spend(jinja, 1);
}
