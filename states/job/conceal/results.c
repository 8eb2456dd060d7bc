/* Copies of results with the secrets masked. */
#include "common/base/buf.h"
#include "common/base/mask.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "states/job/conceal/conceal.h"
#include "states/job/conceal/old_lines.h"

#define TAG_SEPARATOR "_|-"

static struct value *replace_secrets(struct arena *arena, struct value *text, const char *mask)
{
    struct mask_search search = { .text = text->text, .length = text->length };
    struct buf out = { .arena = arena };
    size_t copied = 0;
    for (; mask_next(&search); copied = search.end) {
        buf_add(&out, text->text + copied, search.start - copied);
        buf_add_text(&out, mask);
        /* A secret that YAML folded keeps its lines, with their marks in a diff. */
        for (size_t at = search.start; at + 1 < search.end; at++) {
            if (text->text[at] == '\n')
                buf_printf(&out, "\n%c%s", text->text[at + 1], mask);
        }
    }
    if (copied == 0)
        return text;
    buf_add(&out, text->text + copied, text->length - copied);
    if (text->type == V_BYTES)
        return value_bytes(arena, out.data, out.length);
    return buf_value(&out);
}

static bool is_diff(const struct value *text)
{
    bool removes = *text->text == '-' || strstr(text->text, "\n-");
    return removes && strstr(text->text, "\n+") && strlen(text->text) == text->length &&
           utf8_valid(text->text, text->length);
}

static struct value *mask_text(struct arena *arena, struct value *text)
{
    if (!is_diff(text))
        return replace_secrets(arena, text, MASK_TEXT);
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    const char *marked = old_lines_mark(scratch, replace_secrets(scratch, text, SECRET_MARK)->text);
    return value_string(arena, text_replace(scratch, marked, SECRET_MARK, MASK_TEXT));
}

const char *concealed_text(struct arena *arena, const char *text)
{
    if (mask_secrets())
        return mask_text(arena, value_string(arena, text))->text;
    return text;
}

/* Readers split a tag, so its module and function stay. */
static const char *mask_tag(struct arena *arena, const char *tag, int64_t number)
{
    struct value *parts = text_split(arena, tag, TAG_SEPARATOR);
    size_t kept = parts->length >= 4 ? 1 : 0;
    size_t last = parts->length - 1 - kept;
    for (size_t index = kept; index <= last; index++)
        list_set(parts, index, replace_secrets(arena, parts->items[index], MASK_TEXT));
    if (number > 1)
        list_set(parts, last, value_printf(arena, "%s (%lld)", parts->items[last]->text, (long long)number));
    return text_join(arena, parts, TAG_SEPARATOR);
}

const char *concealed_tag(struct arena *arena, const char *tag)
{
    return mask_secrets() ? mask_tag(arena, tag, 1) : tag;
}

static bool is_among(const struct value *key, const char *const *words)
{
    while (*words && !value_is_text(key, *words))
        words++;
    return *words != NULL;
}

/* `uses` counts the keys of the dict that were masked alike. */
static struct value *mask_key(struct arena *arena, struct value *key, struct value *uses)
{
    static const char *const own_keys[] = { "name", "changes", "result", "comment", "warnings",
                                            "diff", "stdout",  "stderr", NULL };
    if (!value_text(key) || is_among(key, own_keys) || replace_secrets(arena, key, MASK_TEXT) == key)
        return key;
    const char *masked = mask_tag(arena, key->text, 1);
    int64_t number = dict_int(uses, masked, 0) + 1;
    dict_set_int(uses, masked, number);
    return value_string(arena, mask_tag(arena, key->text, number));
}

/* What a secret replaces was a secret too. */
static void mask_predecessor(struct value *masked, const struct value *original, const char *old, const char *new)
{
    if (value_text(dict_get(masked, new)) && value_truthy(dict_get(masked, old)) &&
        !value_equal(dict_get(masked, new), dict_get(original, new)))
        dict_set_string(masked, old, MASK_TEXT);
}

static struct value *mask_value(struct arena *arena, struct value *value, unsigned depth);

static struct value *mask_dict(struct arena *arena, const struct value *dict, unsigned depth)
{
    /* These equal a secret only by chance, and programs read them. */
    static const char *const figures[] = { "__run_num__", "start_time", "duration", "pid", "retcode", "jid", NULL };
    struct value *masked = dict_new(arena);
    struct value *uses = dict_new(arena);
    masked->is_ordered = dict->is_ordered;
    DICT_EACH (pair, dict) {
        if (is_among(pair->key, figures))
            dict_put(masked, pair->key, pair->value);
        else
            dict_put(masked, mask_key(arena, pair->key, uses), mask_value(arena, pair->value, depth + 1));
    }
    mask_predecessor(masked, dict, "old", "new");
    mask_predecessor(masked, dict, "before", "after");
    return masked;
}

static struct value *mask_value(struct arena *arena, struct value *value, unsigned depth)
{
    if (depth > VALUE_DEPTH_MAX)
        return value_string(arena, MASK_TEXT);
    if (value_text(value))
        return mask_text(arena, value);
    if (value->type == V_DICT)
        return mask_dict(arena, value, depth);
    if (value->type == V_INT || value->type == V_FLOAT) {
        const char *number = value_repr(arena, value);
        if (text_equal(concealed_text(arena, number), MASK_TEXT))
            return value_string(arena, MASK_TEXT);
        return value;
    }
    if (value->type != V_LIST)
        return value;
    struct value *masked = list_new(arena);
    LIST_EACH (item, value)
        list_add(masked, mask_value(arena, item, depth + 1));
    return masked;
}

struct value *concealed(struct arena *arena, struct value *data)
{
    if (mask_secrets() && data)
        return mask_value(arena, data, 0);
    return data;
}
