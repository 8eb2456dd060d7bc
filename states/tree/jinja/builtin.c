/* Finds built-ins, and binds a call's arguments to their signatures. */
#include "common/base/text.h"
#include "states/tree/jinja/python/object.h"

extern const struct registered_table *const filters_start[] __asm__("__start_pinch_jinja_filters");
extern const struct registered_table *const filters_end[] __asm__("__stop_pinch_jinja_filters");
extern const struct registered_table *const tests_start[] __asm__("__start_pinch_jinja_tests");
extern const struct registered_table *const tests_end[] __asm__("__stop_pinch_jinja_tests");
extern const struct registered_table *const globals_start[] __asm__("__start_pinch_jinja_globals");
extern const struct registered_table *const globals_end[] __asm__("__stop_pinch_jinja_globals");

const struct builtin *jinja_find_filter(const char *name)
{
    return registry_find(filters_start, filters_end, name);
}

const struct builtin *jinja_find_test(const char *name)
{
    return registry_find(tests_start, tests_end, name);
}

const struct builtin *jinja_find_global(const char *name)
{
    return registry_find(globals_start, globals_end, name);
}

const struct builtin *builtin_find(const struct builtin *table, const char *name)
{
    for (; table && table->name; table++) {
        if (*table->name == *name && strcmp(table->name, name) == 0)
            return table;
    }
    return NULL;
}

enum parameter_type {
    TYPE_READABLE,
    TYPE_ANY,
    TYPE_DATA,
    TYPE_STR,
    TYPE_INT,
    TYPE_NUMBER,
    TYPE_DICT,
    TYPE_TEXT,
    TYPE_FLAG,
    TYPE_LIST,
    TYPE_REST,
    TYPE_KEYWORDS,
};

static const char *const type_names[] = { "", "any", "data", "str", "int", "number", "dict", "text", "flag", "list" };

struct parameter {
    struct value *name, *fallback;
    enum parameter_type type;
    bool is_required;
};

struct parameters {
    struct parameter rows[BUILTIN_PARAMETERS_MAX];
    size_t count;
};

static const struct object_class parameters_class = { .name = "parameters" };

static struct value *parse_default(struct arena *arena, const char *text)
{
    int64_t integer;
    if (*text == '\'')
        return value_string_n(arena, text + 1, strlen(text) - 2);
    if (text_to_int(text, 10, &integer))
        return value_int(arena, integer);
    if (text_equal(text, "True") || text_equal(text, "False"))
        return value_bool(*text == 'T');
    if (!text_equal(text, "None"))
        return NULL;
    return value_null();
}

static struct parameter parse_parameter(struct arena *arena, const char *text)
{
    size_t name_length = strcspn(text, ":=");
    size_t end = strcspn(text, "=");
    struct parameter row = { .name = value_string_n(arena, text, name_length) };
    if (*text == '*') {
        row.type = text[1] == '*' ? TYPE_KEYWORDS : TYPE_REST;
        return row;
    }
    for (enum parameter_type type = TYPE_ANY; name_length < end && type <= TYPE_LIST; type++) {
        if (text_starts_with(text + name_length + strlen(": "), type_names[type]))
            row.type = type;
    }
    row.is_required = !text[end];
    if (row.is_required)
        row.fallback = NULL;
    else
        row.fallback = parse_default(arena, text + end + 1);
    return row;
}

static const struct parameters *parameters_of(struct jinja *jinja, const struct builtin *builtin)
{
    struct value *known = jinja->shared->signatures;
    const struct value *found = dict_get_n(known, (const char *)&builtin->signature, sizeof builtin->signature);
    if (found)
        return found->object;
    struct arena *arena = known->arena;
    struct parameters *parameters = ARENA_NEW(arena, struct parameters);
    struct value *parts = NULL;
    if (*builtin->signature)
        parts = text_split(arena, builtin->signature, ", ");
    LIST_EACH (part, parts)
        parameters->rows[parameters->count++] = parse_parameter(arena, part->text);
    dict_put(known, value_string_n(arena, (const char *)&builtin->signature, sizeof builtin->signature),
             value_object(arena, &parameters_class, parameters));
    return parameters;
}

static struct value *convert(struct jinja *jinja, const struct builtin *builtin, const struct parameter *row,
                             struct value *value)
{
    int64_t integer;
    int truth;
    if (row->type == TYPE_ANY || (value->type == V_NULL && value_is(row->fallback, V_NULL)))
        return value;
    switch (row->type) {
    case TYPE_READABLE:
        return jinja_readable(jinja, value);
    case TYPE_DATA:
        return jinja_weigh(jinja, value) ? value : NULL;
    case TYPE_TEXT:
        return jinja_text(jinja, value);
    case TYPE_LIST:
        return jinja_items(jinja, value);
    case TYPE_FLAG:
        truth = jinja_truth(jinja, value);
        if (truth < 0)
            return NULL;
        return value_bool(truth);
    default:
        break;
    }
    if ((row->type == TYPE_STR && value_text(value)) || (row->type == TYPE_DICT && value->type == V_DICT) ||
        (row->type == TYPE_NUMBER && value->type == V_FLOAT))
        return value;
    if ((row->type == TYPE_INT || row->type == TYPE_NUMBER) && value_integer(value, &integer)) {
        if (value->type == V_INT)
            return value;
        return value_int(jinja->arena, integer);
    }
    if (!jinja_defined(jinja, value))
        return NULL;
    return jinja_fail(jinja, "%s(): '%s' must be %s, not %s", builtin->name, row->name->text, type_names[row->type],
                      value_type_name(value));
}

/* A call's arguments, as they are handed out. */
struct supply {
    struct value *subject;
    const struct value *positional;
    size_t taken;
    struct value *keywords; /* a copy, of those that are left */
};

static struct value *next_positional(struct supply *supply)
{
    struct value *value = supply->subject;
    if (value)
        supply->subject = NULL;
    else if ((value = list_at(supply->positional, supply->taken)))
        supply->taken++;
    return value;
}

static bool bind(struct jinja *jinja, const struct builtin *builtin, const struct parameter *row, struct supply *supply,
                 struct value **ret)
{
    if (row->type == TYPE_REST) {
        *ret = list_copy(jinja->arena, NULL, FLAVOR_TUPLE);
        for (struct value *value; (value = next_positional(supply));)
            list_add(*ret, value);
        return true;
    }
    if (row->type == TYPE_KEYWORDS) {
        *ret = supply->keywords ? supply->keywords : dict_new(jinja->arena);
        supply->keywords = NULL;
        return true;
    }
    struct value *value = next_positional(supply);
    if (!value)
        value = dict_delete(supply->keywords, row->name);
    if (!value && row->is_required)
        return jinja_fail(jinja, "%s() is missing its argument '%s'", builtin->name, row->name->text);
    *ret = value ? convert(jinja, builtin, row, value) : row->fallback;
    return !value || *ret;
}

struct value *jinja_apply(struct jinja *jinja, const struct builtin *builtin, struct value *subject,
                          const struct arguments *arguments)
{
    if (builtin->looks_outside && jinja->shared->is_confined)
        return jinja_fail(jinja, "%s() is not available to a confined template", builtin->name);
    const struct parameters *parameters = parameters_of(jinja, builtin);
    struct supply supply = { .subject = subject };
    if (arguments) {
        supply.positional = arguments->positional;
        if (arguments->keywords)
            supply.keywords = value_shallow_copy(jinja->arena, arguments->keywords);
        else
            supply.keywords = NULL;
    }
    struct value *arg[BUILTIN_PARAMETERS_MAX];
    for (size_t index = 0; index < parameters->count; index++) {
        const struct parameter *row = &parameters->rows[index];
        if (!bind(jinja, builtin, row, &supply, &arg[index]))
            return NULL;
        struct value *undefined = NULL;
        if (row->type == TYPE_DATA)
            undefined = jinja_find_undefined(arg[index]);
        if (undefined)
            return undefined;
    }
    if (next_positional(&supply))
        return jinja_fail(jinja, "%s() got too many arguments", builtin->name);
    if (dict_length(supply.keywords) > 0)
        return jinja_fail(jinja, "%s() got an unexpected keyword argument '%s'", builtin->name,
                          jinja_conceal(jinja, supply.keywords->entries[0].key->text));
    /* Most built-ins read all of their subject. */
    if (value_text(subject) && !jinja_weigh(jinja, subject))
        return NULL;
    return builtin->run(jinja, arg, builtin->variant);
}

struct callable {
    const struct builtin *builtin;
    struct value *subject;
};

static struct value *call_callable(struct jinja *jinja, struct value *self, const struct arguments *arguments)
{
    const struct callable *callable = self->object;
    return jinja_apply(jinja, callable->builtin, callable->subject, arguments);
}

static void print_callable(const struct value *self, struct buf *out)
{
    const struct callable *callable = self->object;
    if (callable->subject)
        buf_printf(out, "<built-in method %s of %s object>", callable->builtin->name,
                   value_type_name(callable->subject));
    else
        buf_printf(out, "<function %s>", callable->builtin->name);
}

static const struct jinja_class callable_class = {
    .base = { "builtin_function_or_method", print_callable },
    .call = call_callable,
};

struct value *jinja_callable(struct jinja *jinja, const struct builtin *builtin, struct value *subject)
{
    struct callable *callable = ARENA_NEW(jinja->arena, struct callable);
    *callable = (struct callable){ builtin, subject };
    return value_object(jinja->arena, &callable_class.base, callable);
}
