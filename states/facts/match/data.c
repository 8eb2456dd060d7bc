/* Matching grains and pillar. Any colon of "a:b:c" may be the one that ends the key, so each is tried. */
#include <wctype.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/text/glob.h"
#include "common/text/regex.h"
#include "states/facts/data.h"
#include "states/facts/match/matcher.h"

struct search {
    struct arena *arena;
    enum comparison comparison;
    unsigned depth;
    bool *bad_regex;
};

static const char *lower(struct arena *arena, const char *text)
{
    struct buf lowered = { .arena = arena };
    text = text_lower(arena, text);
    for (size_t offset = 0, length = strlen(text); offset < length;) {
        uint32_t character = utf8_next(text, length, &offset);
        utf8_add(&lowered, character < 0x80 ? character : towlower_l(character, utf8_locale()));
    }
    return buf_text(&lowered);
}

static bool compare(struct search search, const struct value *value, const char *pattern)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(search.arena);
    const char *text = lower(scratch, value_str(scratch, value));
    pattern = lower(scratch, pattern);
    if (search.comparison != COMPARE_REGEX)
        return search.comparison == COMPARE_EXACT ? text_equal(pattern, text) : glob_match(pattern, text);
    struct err err = { .arena = scratch };
    int found = regex_test(pattern, 0, REGEX_MATCH, text, &err);
    if (found < 0)
        *search.bad_regex = true;
    return found > 0;
}

static bool search_keys(struct search search, const struct value *data, const char *expression, const char *delimiter);

static bool search_dict(struct search search, const struct value *dict, const char *pattern)
{
    const char *after_wildcard = text_after(pattern, "*:");
    pattern = after_wildcard ? after_wildcard : pattern;
    if (++search.depth > VALUE_DEPTH_MAX)
        return false;
    if (text_equal(pattern, "*") || dict_get(dict, pattern) || search_keys(search, dict, pattern, ":"))
        return true;
    DICT_EACH (pair, dict) {
        if (compare(search, pair->key, pattern))
            return true;
        if (!after_wildcard)
            continue;
        if (value_is(pair->value, V_DICT) ? search_dict(search, pair->value, pattern)
                                          : !value_is(pair->value, V_LIST) && compare(search, pair->value, pattern))
            return true;
        LIST_EACH (item, pair->value) {
            if (compare(search, item, pattern))
                return true;
        }
    }
    return false;
}

static bool search_value(struct search search, const struct value *value, const char *pattern)
{
    if (value_is(value, V_DICT))
        return value->length > 0 && search_dict(search, value, pattern);
    LIST_EACH (member, value) {
        if ((value_is(member, V_DICT) && search_dict(search, member, pattern)) || compare(search, member, pattern))
            return true;
    }
    return value && !value_is(value, V_LIST) && compare(search, value, pattern);
}

static bool search_keys(struct search search, const struct value *data, const char *expression, const char *delimiter)
{
    size_t width = strlen(delimiter);
    size_t tried = 0;
    for (const char *at = strstr(expression, delimiter); at && tried++ < VALUE_DEPTH_MAX;
         at = strstr(at + width, delimiter)) {
        const char *key = arena_copy(search.arena, expression, (size_t)(at - expression));
        if (text_equal(key, "*") ? search_value(search, data, expression)
                                 : search_value(search, data_get(search.arena, data, key, delimiter), at + width))
            return true;
    }
    return false;
}

int match_data(const struct matcher *matcher, const struct value *data, const char *expression, const char *delimiter,
               enum comparison comparison)
{
    if (!strstr(expression, delimiter))
        return err_set(matcher->err, "The target '%s' needs a key and a value, with '%s' between them", expression,
                       delimiter);
    bool bad_regex = false;
    struct search search = { .arena = matcher->arena, .comparison = comparison, .bad_regex = &bad_regex };
    if (search_keys(search, data, expression, delimiter))
        return 1;
    if (bad_regex)
        return err_set(matcher->err, "The target '%s' has an invalid regular expression", expression);
    return 0;
}
