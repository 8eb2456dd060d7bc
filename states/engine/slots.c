/* Slots: an argument such as `__slot__:salt:user.info(www).home ~ /site` is worked out just before its state runs. */
#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/engine/internal.h"
#include "states/facts/data.h"

#define SLOT_PREFIX "__slot__:"

struct slot {
    const char *function;
    struct value *positional;
    struct value *keywords;
    const char *rest; /* what follows the closing parenthesis */
};

/* Returns what follows the closing quote, or NULL when there is none. */
static const char *take_quoted(const char *at, struct buf *word)
{
    char quote = *at++;
    for (; *at && *at != quote; at++) {
        if (*at == '\\' && (at[1] == quote || at[1] == '\\'))
            at++;
        buf_add_char(word, *at);
    }
    return *at ? at + 1 : NULL;
}

/* All arguments are text, and lose their spaces outside quotes. Returns the , or ) that ends one, or NULL. */
static const char *take_argument(struct arena *arena, const char *at, struct slot *slot)
{
    struct buf word = { .arena = arena };
    const char *keyword = NULL;
    size_t depth = 0;
    bool quoted = false;
    while (at && *at && (depth > 0 || !strchr(",)", *at))) {
        if (*at == '"' || *at == '\'') {
            quoted = true;
            at = take_quoted(at, &word);
            continue;
        }
        if (*at == '=' && depth == 0 && !keyword) {
            keyword = arena_strdup(arena, buf_text(&word));
            word = (struct buf){ .arena = arena };
        } else if (*at == '\\' && at[1]) {
            buf_add_char(&word, *++at);
        } else if (!strchr(TEXT_WHITESPACE, *at)) {
            /* Between brackets, a comma belongs to the argument. */
            if (strchr("[{(", *at))
                depth++;
            else if (depth > 0 && strchr("]})", *at))
                depth--;
            buf_add_char(&word, *at);
        }
        at++;
    }
    if (keyword)
        dict_set(slot->keywords, keyword, buf_value(&word));
    else if (word.length > 0 || quoted)
        list_add(slot->positional, buf_value(&word));
    return at && *at ? at : NULL;
}

static bool parse(struct arena *arena, const char *text, struct slot *ret)
{
    const char *call = text_after(text, SLOT_PREFIX "salt:");
    const char *at = call ? strchr(call, '(') : NULL;
    if (!at)
        return false;
    *ret = (struct slot){ .function = text_strip(arena, arena_copy(arena, call, (size_t)(at - call))),
                          .positional = list_new(arena),
                          .keywords = dict_new(arena) };
    while (at && *at != ')')
        at = take_argument(arena, at + 1, ret);
    if (!at)
        return false;
    ret->rest = at + 1;
    return true;
}

static const char *unquote(struct arena *arena, const char *text)
{
    size_t length = strlen(text);
    bool quoted = length >= 2 && text[0] == text[length - 1] && strchr("'\"", text[0]);
    return quoted ? arena_copy(arena, text + 1, length - 2) : text;
}

static int evaluate(struct job *job, struct arena *arena, const char *text, struct value **ret, struct err *err)
{
    struct slot slot;
    struct value *value;
    if (!parse(arena, text, &slot))
        return err_set(err, "Malformed slot %s: write " SLOT_PREFIX "salt:module.function(arguments)", text);
    struct invocation invocation = { slot.function, slot.positional, slot.keywords, ORIGIN_STATE };
    if (function_call(job, arena, &invocation, &value, err) < 0)
        return err_note(err, "slot %s", slot.function);

    const char *tilde = strchr(slot.rest, '~');
    const char *path = text_strip(arena, arena_copy(arena, slot.rest, strcspn(slot.rest, "~")));
    if (*path == '.')
        value = data_get(arena, value, path + 1, ".");
    /* None would read as "not given", so that a `user` would be root, or a `cwd` its home. */
    if (!value)
        return err_set_kind(err, ERR_MISSING, "slot %s: its result has no '%s'", slot.function, path + 1);
    if (tilde && !value_text(value) && !value_is(value, V_INT))
        return err_set(err, "slot %s: cannot append text to this %s", slot.function, value_type_name(value));
    if (tilde)
        value = value_printf(arena, "%s%s", value_str(arena, value), unquote(arena, text_strip(arena, tilde + 1)));
    *ret = value;
    return 0;
}

static struct value **member_at(const struct value *container, size_t index)
{
    if (index < list_length(container))
        return &container->items[index];
    if (index < dict_length(container))
        return &container->entries[index].value;
    return NULL;
}

/* Slots count in an argument, in its members, and in the dicts of a list. `*value` is replaced, never changed. */
static int fill(struct job *job, struct arena *arena, struct value **value, unsigned depth, struct err *err)
{
    if (value_text(*value)) {
        if (!text_starts_with((*value)->text, SLOT_PREFIX))
            return 0;
        return evaluate(job, arena, (*value)->text, value, err);
    }
    const struct value *original = *value;
    for (size_t index = 0; member_at(original, index); index++) {
        struct value *member = *member_at(original, index);
        bool reaches = value_text(member) || (depth == 0 && value_is(original, V_LIST) && value_is(member, V_DICT));
        if (reaches && fill(job, arena, &member, depth + 1, err) < 0)
            return -1;
        if (member == *member_at(original, index))
            continue;
        if (*value == original)
            *value = value_shallow_copy(arena, original);
        *member_at(*value, index) = member;
    }
    return 0;
}

int slots_fill(struct job *job, struct arena *arena, struct value *arguments, struct err *err)
{
    for (size_t index = 0; member_at(arguments, index); index++) {
        if (fill(job, arena, member_at(arguments, index), 0, err) < 0)
            return -1;
    }
    return 0;
}
