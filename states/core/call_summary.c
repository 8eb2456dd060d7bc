/* Shortening a call's arguments to what tells it from other calls. */
#include "states/core/call_summary.h"

#include "common/base/mask.h"
#include "common/base/repr.h"
#include "common/base/text.h"

#define WORD_LENGTH_MAX 200
#define ITEMS_MAX 20
#define LEFT_OUT "..."

/* Arguments that say what a call works on, or how. Any other text may be a content or a password. */
static bool names_an_object(const char *name)
{
    static const char *const names[] = {
        "name", "names", "path",   "dest", "dst",     "src",     "source",    "target",    "cwd",     "file",
        "mods", "fun",   "id_",    "jid",  "saltenv", "exclude", "pillarenv", "pkgs",      "version", "rev",
        "user", "group", "groups", "mode", "shell",   "home",    "device",    "file_name", "link",    "timezone",
    };
    for (size_t index = 0; index < ARRAY_LENGTH(names); index++) {
        if (text_equal(name, names[index]))
            return true;
    }
    return false;
}

/* Without the login of a URL. */
static const char *plain_text(struct arena *arena, const struct value *text)
{
    if (text->length > WORD_LENGTH_MAX || strchr(text->text, '\n'))
        return LEFT_OUT;
    const char *scheme_end = strstr(text->text, "://");
    const char *login_end = scheme_end ? strrchr(scheme_end, '@') : NULL;
    if (!login_end)
        return text->text;
    return arena_printf(arena, "%.*s://" MASK_TEXT "%s", (int)(scheme_end - text->text), text->text, login_end);
}

static const char *describe_item(struct arena *arena, const struct value *value, bool is_shown)
{
    if (value_is_none(value) || value_is(value, V_BOOL))
        return value_str(arena, value);
    if (!is_shown || value_is(value, V_LIST) || value_is(value, V_DICT))
        return LEFT_OUT;
    if (value_text(value))
        return plain_text(arena, value);
    return value_str(arena, value);
}

/* Of a dict, such as a pillar or the files of salt-cp, only the keys. */
static const char *describe(struct arena *arena, const struct value *value, bool is_shown)
{
    bool is_dict = value_is(value, V_DICT);
    if (!is_dict && !(is_shown && value_is(value, V_LIST)))
        return describe_item(arena, value, is_shown);
    const struct value *items = is_dict ? dict_keys(arena, value) : value;
    struct value *words = list_new(arena);
    for (size_t index = 0; index < items->length && index < ITEMS_MAX; index++)
        list_add_string(words, describe_item(arena, items->items[index], true));
    if (items->length > ITEMS_MAX)
        list_add_string(words, LEFT_OUT);
    return arena_printf(arena, is_dict ? "{%s}" : "[%s]", text_join(arena, words, ","));
}

struct value *call_summary(struct arena *arena, const struct invocation *invocation)
{
    const struct function *function = function_find(invocation->name);
    struct param rows[PARAMS_MAX];
    size_t row_count = function ? params_flatten(&function->signature, rows) : 0;
    struct value *words = list_new(arena);
    LIST_EACH (argument, invocation->positional) {
        const char *name = argument_index < row_count ? rows[argument_index].name : "";
        list_add_string(words, describe(arena, argument, names_an_object(name)));
        /* The arguments from here on all belong to this row, so the later rows do not name them. */
        if (argument_index < row_count && rows[argument_index].type == P_REST)
            row_count = 0;
    }
    DICT_EACH (pair, invocation->keywords) {
        const char *name = value_str(arena, pair->key);
        if (!text_starts_with(name, "__"))
            list_add(words, value_printf(arena, "%s=%s", name, describe(arena, pair->value, names_an_object(name))));
    }
    return words;
}
