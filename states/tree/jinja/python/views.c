/* Iterables that are no lists: the views of a dict, ranges and generators. */
#include <inttypes.h>

#include "common/base/repr.h"
#include "states/tree/jinja/python/object.h"

/* Jinja's sandbox has the same limit. */
#define RANGE_LENGTH_MAX 100000

struct value *dict_pairs(struct arena *arena, const struct value *dict)
{
    struct value *pairs = list_new(arena);
    DICT_EACH (pair, dict)
        list_add(pairs, tuple_of_two(arena, pair->key, pair->value));
    return pairs;
}

/* A view's object is its dict. */
static const struct jinja_class view_classes[3];

static struct value *members_of_view(struct arena *arena, const struct value *view)
{
    const struct value *dict = view->object;
    if (class_of(view) != &view_classes[VIEW_VALUES]) {
        if (class_of(view) == &view_classes[VIEW_KEYS])
            return dict_keys(arena, dict);
        return dict_pairs(arena, dict);
    }
    struct value *values = list_new(arena);
    DICT_EACH (pair, dict)
        list_add(values, pair->value);
    return values;
}

static struct value *view_items(struct jinja *jinja, struct value *self)
{
    return members_of_view(jinja->arena, self);
}

static size_t view_length(const struct value *self)
{
    return dict_length(self->object);
}

static int view_contains(struct jinja *jinja, struct value *self, struct value *wanted)
{
    bool of_keys = class_of(self) == &view_classes[VIEW_KEYS];
    return jinja_compare(jinja, OP_IN, wanted, of_keys ? self->object : view_items(jinja, self));
}

static void print_view(const struct value *self, struct buf *out)
{
    buf_printf(out, "%s(", value_type_name(self));
    buf_add_repr(out, members_of_view(out->arena, self));
    buf_add_char(out, ')');
}

static const struct jinja_class view_classes[3] = {
    { { "dict_keys", print_view }, .items = view_items, .length = view_length, .contains = view_contains },
    { { "dict_values", print_view }, .items = view_items, .length = view_length, .contains = view_contains },
    { { "dict_items", print_view }, .items = view_items, .length = view_length, .contains = view_contains },
};

struct value *jinja_view(struct jinja *jinja, struct value *dict, enum view_kind kind)
{
    return value_object(jinja->arena, &view_classes[kind].base, dict);
}

struct range {
    int64_t start, stop, step;
    size_t length;
};

static struct value *range_items(struct jinja *jinja, struct value *self)
{
    const struct range *range = self->object;
    struct value *items = list_new(jinja->arena);
    for (uint64_t index = 0; index < range->length; index++)
        list_add(items, value_int(jinja->arena, (int64_t)((uint64_t)range->start + index * (uint64_t)range->step)));
    return items;
}

static size_t range_length(const struct value *self)
{
    return ((const struct range *)self->object)->length;
}

static void print_range(const struct value *self, struct buf *out)
{
    const struct range *range = self->object;
    buf_printf(out, "range(%" PRId64 ", %" PRId64, range->start, range->stop);
    if (range->step != 1)
        buf_printf(out, ", %" PRId64, range->step);
    buf_add_char(out, ')');
}

static const struct jinja_class range_class = {
    .base = { "range", print_range },
    .items = range_items,
    .length = range_length,
    .is_indexed = true,
};

static struct value *global_range(struct jinja *jinja, struct value **arg, int variant)
{
    int64_t start = arg[1] ? arg[0]->integer : 0;
    int64_t stop = (arg[1] ? arg[1] : arg[0])->integer;
    int64_t step = arg[2]->integer;
    if (step == 0)
        return jinja_fail(jinja, "range() arg 3 must not be zero");
    uint64_t length = 0;
    if (step > 0 && start < stop)
        length = ((uint64_t)stop - (uint64_t)start - 1) / (uint64_t)step + 1;
    else if (step < 0 && start > stop)
        length = ((uint64_t)start - (uint64_t)stop - 1) / -(uint64_t)step + 1;
    if (length > RANGE_LENGTH_MAX)
        return jinja_fail(jinja, "Range too big: it may hold %d numbers", RANGE_LENGTH_MAX);
    struct range *range = ARENA_NEW(jinja->arena, struct range);
    *range = (struct range){ start, stop, step, (size_t)length };
    return value_object(jinja->arena, &range_class.base, range);
}

static const struct builtin range_globals[] = {
    BUILTIN("range", global_range, "start: int, stop: int=..., step: int=1"),
};
REGISTER_GLOBALS(range_globals);

struct generator {
    struct value *source; /* a list, or another generator */
    size_t taken;
    generator_step *step;
    const void *settings;
};

static const struct jinja_class generator_class;

static int generator_next(struct jinja *jinja, struct generator *generator, struct value **ret)
{
    struct generator *inner = object_of(generator->source, &generator_class);
    for (;;) {
        int found = jinja_push(jinja) ? 1 : -1;
        if (found > 0 && inner)
            found = generator_next(jinja, inner, ret);
        else if (found > 0)
            found = (*ret = list_at(generator->source, generator->taken++)) != NULL;
        int kept = found;
        if (found > 0 && generator->step)
            kept = generator->step(jinja, generator->settings, ret);
        jinja->shared->stack--;
        if (found <= 0 || kept != 0)
            return kept;
    }
}

static struct value *generator_items(struct jinja *jinja, struct value *self)
{
    struct value *items = list_new(jinja->arena);
    struct value *item = NULL;
    int found;
    while ((found = generator_next(jinja, self->object, &item)) > 0)
        list_add(items, item);
    return found < 0 ? NULL : items;
}

static const struct jinja_class generator_class = { .base = { "generator", NULL }, .items = generator_items };

struct value *jinja_generator(struct jinja *jinja, struct value *source, generator_step *step, const void *settings)
{
    if (!object_of(source, &generator_class) && !(source = jinja_items(jinja, source)))
        return NULL;
    struct generator *generator = ARENA_NEW(jinja->arena, struct generator);
    *generator = (struct generator){ source, 0, step, settings };
    return value_object(jinja->arena, &generator_class.base, generator);
}

int jinja_first(struct jinja *jinja, struct value *iterable, struct value **ret)
{
    const struct value *generator = jinja_generator(jinja, iterable, NULL, NULL);
    if (!generator)
        return -1;
    return generator_next(jinja, generator->object, ret);
}
