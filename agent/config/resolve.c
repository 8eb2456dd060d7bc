/* Checking what was given against the table of settings. */
#include <strings.h>

#include "agent/config/resolve.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/facts/sdb.h"

#define OWN_KEY "pinch"

static struct value *read_bool(const char *text)
{
    static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };
    for (size_t index = 0; index < ARRAY_LENGTH(words); index++) {
        if (strcasecmp(text, words[index]) == 0)
            return value_bool(index % 2);
    }
    return NULL;
}

static struct value *read_number(struct arena *arena, const char *text, bool whole)
{
    int64_t integer;
    double real;
    if (text_to_int(text, 10, &integer))
        return value_int(arena, integer);
    return !whole && text_to_float(text, &real) ? value_float(arena, real) : NULL;
}

static struct value *as_list(struct arena *arena, struct value *value)
{
    if (value->type == V_LIST)
        return value;
    struct value *list = list_new(arena);
    if (value_truthy(value))
        list_add(list, value);
    return list;
}

/* NULL when the value cannot be of the setting's type. */
static struct value *convert(struct arena *arena, const struct setting *setting, struct value *value)
{
    if (setting->type == S_LIST)
        return as_list(arena, value);
    if (setting->type == S_ANY)
        return value;
    if (setting->type == S_DICT && !value_truthy(value))
        return dict_new(arena);
    if (setting->type == S_DICT || value->type >= V_LIST)
        return setting->type == S_DICT && value->type == V_DICT ? value : NULL;

    const char *text = value_str(arena, value);
    enum log_level level;
    switch (setting->type) {
    case S_BOOL:
        return read_bool(text);
    case S_INT:
    case S_NUMBER:
        return read_number(arena, text, setting->type == S_INT);
    case S_LEVEL:
        return log_level_parse(text, &level) ? value : NULL;
    default:
        if (setting->choices && !list_contains_text(text_words(arena, setting->choices), text_lower(arena, text)))
            return NULL;
        return value->type == V_STRING ? value : value_string(arena, text);
    }
}

struct value *setting_default(struct arena *arena, const struct setting *setting)
{
    if (!setting->fallback)
        return NULL;
    struct value *text = value_string_borrowed(arena, setting->fallback, strlen(setting->fallback));
    if (setting->type == S_ANY && read_bool(text->text))
        return read_bool(text->text);
    return convert(arena, setting, text);
}

static const char *expectation(struct arena *arena, const struct setting *setting)
{
    if (setting->choices)
        return arena_printf(arena, "one of %s", text_replace(arena, setting->choices, " ", ", "));
    switch (setting->type) {
    case S_BOOL:
        return "True or False";
    case S_INT:
        return "a whole number";
    case S_NUMBER:
        return "a number";
    case S_LEVEL:
        return "one of quiet, critical, error, warning, info, debug, trace";
    case S_DICT:
        return "a mapping";
    default:
        return "text";
    }
}

/* Replaces holder[key] with its typed value, or with the default when it is absent or null. */
static int resolve_one(struct arena *arena, const struct setting *setting, struct value *holder, const char *key,
                       const char *origin, struct err *err)
{
    struct value *given = dict_get(holder, key), *fallback = setting_default(arena, setting);
    if (value_is_none(given)) {
        if (fallback)
            dict_set(holder, key, fallback);
        return 0;
    }
    const char *address = setting->support == SETTING_HONOURED ? sdb_address_within(given) : NULL;
    if (address)
        return err_set(err, "%s: the setting '%s' holds %s, and pinch does not look up its own settings in sdb", origin,
                       setting->name, address);
    struct value *typed = convert(arena, setting, given);
    if (!typed && setting->support == SETTING_MOOT)
        return 0;
    if (!typed)
        return err_set_kind(err, text_equal(origin, ORIGIN_COMMAND_LINE) ? ERR_USAGE : ERR_FAILED,
                            "%s: the setting '%s' must be %s, not %s", origin, setting->name,
                            expectation(arena, setting),
                            given->type >= V_LIST ? value_type_name(given) : value_repr(arena, given));
    dict_set(holder, key, typed);
    return 0;
}

/* A misspelt safeguard must not pass for one that is in force. */
static int check_own_keys(struct arena *arena, const struct value *own, const char *origin, struct err *err)
{
    if (!value_is(own, V_DICT))
        return err_set(err, "%s: the setting '" OWN_KEY "' must be a mapping, not %s", origin, value_type_name(own));
    struct value *known = list_new(arena);
    for (size_t index = 0; index < setting_count; index++) {
        const char *key = text_after(settings[index].name, OWN_KEY ":");
        if (key)
            list_add_string(known, key);
    }
    DICT_EACH (pair, own) {
        if (list_contains(known, pair->key))
            continue;
        const char *key = value_str(arena, pair->key), *nearest = text_nearest(key, known);
        return err_set(err, "%s: there is no setting '%s' under '" OWN_KEY "'%s", origin, key,
                       nearest ? arena_printf(arena, " (did you mean '%s'?)", nearest) : "");
    }
    return 0;
}

int settings_resolve(struct arena *arena, const struct value *given, const struct value *origins, struct value **ret,
                     struct err *err)
{
    struct value *opts = value_shallow_copy(arena, given);
    const struct value *own_given = dict_get(opts, OWN_KEY);
    if (!value_is_none(own_given) && check_own_keys(arena, own_given, dict_text(origins, OWN_KEY, ""), err) < 0)
        return -1;
    struct value *own = dict_child(opts, OWN_KEY);
    for (size_t index = 0; index < setting_count; index++) {
        const struct setting *setting = &settings[index];
        if (setting->type == S_UNREAD)
            continue;
        const char *own_key = text_after(setting->name, OWN_KEY ":");
        const char *origin = dict_text(origins, own_key ? OWN_KEY : setting->name, "");
        if (resolve_one(arena, setting, own_key ? own : opts, own_key ? own_key : setting->name, origin, err) < 0)
            return -1;
    }
    *ret = opts;
    return 0;
}
