/* Jinja's filters for HTML and URLs. */
#include <ctype.h>

#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/text/regex.h"
#include "states/tree/jinja/filters/filters.h"

static struct value *filter_escape(struct jinja *jinja, struct value **arg, int variant)
{
    return jinja_escape(jinja, arg[0]);
}

static struct value *filter_forceescape(struct jinja *jinja, struct value **arg, int variant)
{
    return str_escape(jinja->arena, arg[0]);
}

static struct value *filter_safe(struct jinja *jinja, struct value **arg, int variant)
{
    return str_with_flavor(jinja->arena, arg[0], FLAVOR_MARKUP);
}

/* `text` follows an ampersand. Gives what follows the entity, or NULL for an unknown one. */
static const char *add_entity(struct buf *out, const char *text)
{
    static const char *const named[][2] = {
        { "amp;", "&" },        { "lt;", "<" },          { "gt;", ">" },        { "quot;", "\"" },
        { "apos;", "'" },       { "nbsp;", "\u00a0" },   { "copy;", "\u00a9" }, { "laquo;", "\u00ab" },
        { "raquo;", "\u00bb" }, { "reg;", "\u00ae" },    { "euro;", "\u20ac" }, { "ndash;", "\u2013" },
        { "mdash;", "\u2014" }, { "hellip;", "\u2026" },
    };
    for (size_t index = 0; index < ARRAY_LENGTH(named); index++) {
        if (text_starts_with(text, named[index][0])) {
            buf_add_text(out, named[index][1]);
            return text + strlen(named[index][0]);
        }
    }
    if (*text != '#')
        return NULL;
    bool is_hex = tolower((unsigned char)text[1]) == 'x';
    const char *digits = text + 1 + is_hex;
    char *end;
    unsigned long code = strtoul(digits, &end, is_hex ? 16 : 10);
    if (!isxdigit((unsigned char)*digits) || end == digits)
        return NULL;
    utf8_add(out, code > 0 && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF) ? (uint32_t)code : UTF8_REPLACEMENT);
    return end + (*end == ';');
}

static struct value *filter_striptags(struct jinja *jinja, struct value **arg, int variant)
{
    struct arena *arena = jinja->arena;
    struct buf bare = { .arena = arena };
    struct buf out = { .arena = arena };
    const char *text = arg[0]->text;
    for (const char *start; (start = strchr(text, '<'));) {
        bool is_comment = text_starts_with(start, "<!--");
        const char *end = is_comment ? strstr(start + strlen("<!--"), "-->") : strchr(start, '>');
        if (!end)
            break;
        buf_add(&bare, text, (size_t)(start - text));
        text = end + (is_comment ? strlen("-->") : 1);
    }
    buf_add_text(&bare, text);
    for (text = text_join(arena, str_split(arena, buf_value(&bare), NULL, -1, SIDE_LEFT), " "); *text;) {
        const char *rest = *text == '&' ? add_entity(&out, text + 1) : NULL;
        if (!rest)
            buf_add_char(&out, *text);
        text = rest ? rest : text + 1;
    }
    return buf_value(&out);
}

static struct value *filter_xmlattr(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf out = { .arena = jinja->arena };
    DICT_EACH (pair, arg[0]) {
        if (value_is_none(pair->value) || is_undefined(pair->value))
            continue;
        if (pair->key->type != V_STRING || strpbrk(pair->key->text, TEXT_WHITESPACE "/>="))
            return jinja_fail(jinja, "xmlattr(): Invalid character in attribute name");
        const struct value *value = jinja_escape(jinja, pair->value);
        if (!value || !jinja_weigh(jinja, value) || !jinja_afford(jinja, out.length, 1))
            return NULL;
        buf_printf(&out, "%s%s=\"%s\"", out.length > 0 || arg[1]->boolean ? " " : "",
                   jinja_escape(jinja, pair->key)->text, value->text);
    }
    return jinja_captured(jinja, &out);
}

static bool add_quoted(struct jinja *jinja, struct buf *out, struct value *value, bool in_query)
{
    const struct value *text = value;
    if (value->type != V_BYTES)
        text = jinja_text(jinja, value);
    for (size_t index = 0; text && index < text->length; index++) {
        unsigned char byte = (unsigned char)text->text[index];
        if (isalnum(byte) || (byte && strchr("_.-~", byte)) || (byte == '/' && !in_query))
            buf_add_char(out, (char)byte);
        else if (byte == ' ' && in_query)
            buf_add_char(out, '+');
        else
            buf_printf(out, "%%%02X", byte);
    }
    return text && jinja_weigh(jinja, text) && jinja_afford(jinja, out->length, 1);
}

static struct value *filter_urlencode(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf out = { .arena = jinja->arena };
    if (value_text(arg[0]) || !is_iterable(arg[0])) {
        if (!add_quoted(jinja, &out, arg[0], false))
            return NULL;
        return buf_value(&out);
    }
    const struct value *pairs;
    if (arg[0]->type == V_DICT)
        pairs = dict_pairs(jinja->arena, arg[0]);
    else
        pairs = jinja_items(jinja, arg[0]);
    LIST_EACH (item, pairs) {
        const struct value *pair = jinja_items(jinja, item);
        if (pair && pair->length != 2)
            return jinja_fail(jinja, "urlencode(): each item must be a pair");
        buf_add_text(&out, item_index > 0 ? "&" : "");
        if (!pair || !add_quoted(jinja, &out, pair->items[0], true))
            return NULL;
        buf_add_char(&out, '=');
        if (!add_quoted(jinja, &out, pair->items[1], true))
            return NULL;
    }
    if (!pairs)
        return NULL;
    return buf_value(&out);
}

struct linking {
    struct jinja *jinja;
    const struct value *limit, *schemes;
    const char *attributes;
    struct buf out;
};

static int matches(struct jinja *jinja, const char *pattern, const char *text)
{
    struct regex *regex = jinja_regex(jinja, pattern, REGEX_IGNORECASE);
    int found = -1;
    if (regex)
        found = regex_find(regex, REGEX_FULLMATCH, text, strlen(text), NULL, &jinja->cause);
    if (regex && found < 0)
        jinja_fail_on_cause(jinja);
    return found;
}

static bool add_link(struct linking *linking, const struct value *word)
{
    static const char web[] =
        "(?:(?:https?://|www\\.)(?:[\\w%-]+\\.)*(?:[a-z]{2,63}|xn--[\\w%]{2,59})"
        "|(?:[\\w%-]{2,63}\\.)+(?:com|net|int|edu|gov|org|info|mil)"
        "|https?://(?:\\d{1,3}(?:\\.\\d{1,3}){3}|\\[(?:[\\da-f]{0,4}:){2}(?:[\\da-f]{0,4}:?){1,6}]))"
        "(?::\\d{1,5})?(?:[/?#]\\S*)?";
    const char *text = word->text;
    const char *mailbox = text_after(text, "mailto:");
    bool may_be_mail = mailbox || (!text_starts_with(text, "www.") && *text != '@' && !strchr(text, ':'));
    mailbox = mailbox ? mailbox : text;
    int is_web = matches(linking->jinja, web, text);
    int is_mail = 0;
    if (is_web == 0 && may_be_mail)
        is_mail = matches(linking->jinja, "\\S+@\\w[\\w.-]*\\.\\w+", mailbox);
    bool has_scheme = false;
    LIST_EACH (scheme, linking->schemes)
        has_scheme |= value_text(scheme) && !text_is_empty(text_after(text, scheme->text));
    if (is_web > 0) {
        size_t shown;
        if (value_is_none(linking->limit))
            shown = word->length;
        else
            shown = str_offset(word, (size_t)linking->limit->integer);
        bool is_whole = text_starts_with(text, "http://") || text_starts_with(text, "https://");
        buf_printf(&linking->out, "<a href=\"%s%s\"%s>%.*s%s</a>", is_whole ? "" : "https://", text,
                   linking->attributes, (int)shown, text, shown < word->length ? "..." : "");
    } else if (is_mail > 0) {
        buf_printf(&linking->out, "<a href=\"mailto:%s\">%s</a>", mailbox, mailbox);
    } else if (has_scheme) {
        buf_printf(&linking->out, "<a href=\"%s\"%s>%s</a>", text, linking->attributes, text);
    } else {
        buf_add_text(&linking->out, text);
    }
    return is_web >= 0 && is_mail >= 0 && jinja_afford(linking->jinja, linking->out.length, 1);
}

/* Moves `end` past the closing brackets after it that the stretch has opened. */
static size_t close_brackets(struct arena *arena, const struct value *word, size_t start, size_t end)
{
    static const char *const pairs[][2] = { { "(", ")" }, { "<", ">" }, { "&lt;", "&gt;" } };
    for (size_t index = 0; index < ARRAY_LENGTH(pairs); index++) {
        const struct value *closer = value_string(arena, pairs[index][1]);
        size_t opened = str_count(word, value_string(arena, pairs[index][0]), start, end);
        if (opened <= str_count(word, closer, start, end))
            continue;
        for (int64_t found; opened-- > 0 && (found = str_find(word, closer, end, word->length, SIDE_LEFT)) >= 0;)
            end = (size_t)found + closer->length;
    }
    return end;
}

/* Punctuation around an address is no part of it. */
static bool add_word(struct linking *linking, const struct value *word)
{
    const char *text = word->text;
    size_t start = 0;
    size_t end = word->length;
    while (text[start] == '(' || text[start] == '<' || text_starts_with(text + start, "&lt;"))
        start += text[start] == '&' ? 4 : 1;
    while (end > start &&
           (strchr(")>.,", text[end - 1]) || (end - start >= 4 && text_starts_with(text + end - 4, "&gt;"))))
        end -= text[end - 1] == ';' ? 4 : 1;
    end = close_brackets(linking->jinja->arena, word, start, end);
    buf_add(&linking->out, text, start);
    bool succeeded = add_link(linking, str_part(linking->jinja->arena, word, start, end));
    buf_add_text(&linking->out, text + end);
    return succeeded;
}

static struct value *filter_urlize(struct jinja *jinja, struct value **arg, int variant)
{
    struct arena *arena = jinja->arena;
    struct value *text = jinja_escape(jinja, arg[0]);
    struct value *target = arg[3];
    const char *asked = arena_printf(arena, "noopener %s %s", arg[2]->boolean ? "nofollow" : "",
                                     value_is_none(arg[4]) ? "" : arg[4]->text);
    struct value *relations = jinja_set(jinja, text_words(arena, asked));
    if (!relations)
        return NULL;
    list_sort(relations);
    struct linking linking = { jinja, arg[1], arg[5], .out = { .arena = arena } };
    linking.attributes = arena_printf(arena, " rel=\"%s\"",
                                      str_escape(arena, value_string(arena, text_join(arena, relations, " ")))->text);
    if (value_truthy(target))
        linking.attributes =
            arena_printf(arena, "%s target=\"%s\"", linking.attributes, jinja_escape(jinja, target)->text);
    for (size_t start = 0, end = 0; start < text->length; start = end) {
        for (size_t next = end; next < text->length && !character_is_space(str_next(text, &next));)
            end = next;
        if (!add_word(&linking, str_part(arena, text, start, end)))
            return NULL;
        size_t space = str_leading_space(text->text + end, text->length - end);
        buf_add(&linking.out, text->text + end, space);
        end += space;
    }
    return jinja_captured(jinja, &linking.out);
}

static const struct builtin html_filters[] = {
    BUILTIN("escape", filter_escape, "s"),
    BUILTIN("e", filter_escape, "s"),
    BUILTIN("forceescape", filter_forceescape, "value: text"),
    BUILTIN("safe", filter_safe, "value: text"),
    BUILTIN("striptags", filter_striptags, "value: text"),
    BUILTIN("xmlattr", filter_xmlattr, "d: dict, autospace: flag=True"),
    BUILTIN("urlencode", filter_urlencode, "value"),
    BUILTIN("urlize", filter_urlize,
            "value: text, trim_url_limit: int=None, nofollow: flag=False, target: str=None, rel: str=None, "
            "extra_schemes: list=None"),
};
REGISTER_FILTERS(html_filters);
