/* The value of a name, key or attribute that does not exist. It fails only when it is used. */
#include "common/base/repr.h"
#include "states/tree/jinja/python/object.h"

struct undefined {
    const char *hint;  /* the whole message, or NULL */
    const char *owner; /* the type that lacks `key`; NULL for a variable */
    const struct value *key;
    bool is_strict;
};

static void print_undefined(const struct value *self, struct buf *out)
{
    buf_add_text(out, "Undefined");
}

static const struct jinja_class undefined_class = { .base = { "Undefined", print_undefined } };

static struct value *undefined_value(struct jinja *jinja, struct undefined undefined)
{
    struct undefined *copy = ARENA_NEW(jinja->arena, struct undefined);
    *copy = undefined;
    return value_object(jinja->arena, &undefined_class.base, copy);
}

struct value *jinja_undefined(struct jinja *jinja, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *hint = arena_vprintf(jinja->arena, format, arguments);
    va_end(arguments);
    return undefined_value(jinja, (struct undefined){ .hint = hint, .is_strict = jinja->is_strict });
}

struct value *jinja_missing(struct jinja *jinja, const struct value *subject, const struct value *key)
{
    const char *owner = subject ? value_type_name(subject) : NULL;
    return undefined_value(jinja, (struct undefined){ .owner = owner, .key = key, .is_strict = jinja->is_strict });
}

struct value *jinja_nothing(struct jinja *jinja)
{
    return undefined_value(jinja, (struct undefined){ .hint = "the inline if was false and has no else" });
}

bool is_undefined(const struct value *value)
{
    return object_of(value, &undefined_class);
}

bool is_strictly_undefined(const struct value *value)
{
    const struct undefined *undefined = object_of(value, &undefined_class);
    return undefined && undefined->is_strict;
}

static const char *describe(struct jinja *jinja, const struct undefined *undefined)
{
    struct arena *arena = jinja->arena;
    if (undefined->hint)
        return undefined->hint;
    if (!undefined->owner)
        return arena_printf(arena, "'%s' is undefined", undefined->key->text);
    const char *owner =
        strcmp(undefined->owner, "NoneType") ? arena_printf(arena, "%s object", undefined->owner) : "None";
    if (undefined->key->type == V_LIST || undefined->key->type == V_DICT)
        return arena_printf(arena, "%s has no element for that %s", owner, value_type_name(undefined->key));
    const char *key = jinja_conceal(jinja, value_str(arena, undefined->key));
    if (undefined->key->type == V_STRING)
        return arena_printf(arena, "'%s' has no attribute '%s'", owner, key);
    return arena_printf(arena, "%s has no element %s", owner, key);
}

struct value *jinja_defined(struct jinja *jinja, struct value *value)
{
    if (is_undefined(value))
        return jinja_report(jinja, "Jinja variable", describe(jinja, value->object));
    return value;
}

struct value *jinja_readable(struct jinja *jinja, struct value *value)
{
    if (is_strictly_undefined(value))
        return jinja_defined(jinja, value);
    return value;
}
