/* Translating Python's patterns for PCRE2. */
#include "common/text/regex_syntax.h"

#include <ctype.h>

#include "common/base/text.h"

#define DECIMAL_DIGITS "0123456789"
#define HEX_DIGITS "0123456789abcdefABCDEF"
#define FLAG_LETTERS "aiLmsux"

struct translation {
    struct buf *out;
    unsigned flags;
    bool is_verbose;
    struct buf outer_verbosity; /* one byte for each open group */
};

bool regex_is_escape_letter(char character)
{
    return (unsigned char)character < 0x80 && isalpha((unsigned char)character);
}

/* How many hex digits follow a backslash and this letter. */
static size_t escape_digits(char letter)
{
    switch (letter) {
    case 'x':
        return 2;
    case 'u':
        return 4;
    case 'U':
        return 8;
    default:
        return 0;
    }
}

/* `text` follows a backslash. Gives what follows the escape, or NULL for one that Python does not have. */
static const char *translate_escape(struct buf *out, const char *text, bool in_class)
{
    size_t digits = escape_digits(*text);
    if (digits) {
        if (strspn(text + 1, HEX_DIGITS) < digits)
            return NULL;
        buf_printf(out, "\\x{%.*s}", (int)digits, text + 1);
        return text + 1 + digits;
    }
    if (!*text || (regex_is_escape_letter(*text) && !strchr(in_class ? "abdDfnrsStvwW" : "aAbBdDfnrsStvwWZ", *text)))
        return NULL;
    if (*text == 'v')
        buf_add_text(out, "\\x0b");
    else if (*text == 'B') /* Python finds none in an empty subject. */
        buf_add_text(out, "\\B(?!\\A\\z)");
    else
        buf_printf(out, "\\%c", *text == 'Z' ? 'z' : *text);
    return text + 1;
}

static unsigned flags_named(const char *letters, size_t count)
{
    static const unsigned flags[] = { REGEX_ASCII,  REGEX_IGNORECASE, REGEX_LOCALE, REGEX_MULTILINE,
                                      REGEX_DOTALL, REGEX_UNICODE,    REGEX_VERBOSE };
    unsigned named = 0;
    for (size_t index = 0; index < count; index++)
        named |= flags[strchr(FLAG_LETTERS, letters[index]) - FLAG_LETTERS];
    return named;
}

/* `text` follows "(?". PCRE2 has no letters for Python's a, u and L, so `a` counts for the whole pattern. */
static const char *translate_group_flags(struct translation *translation, const char *text)
{
    buf_add_text(translation->out, "(?");
    bool turns_on = true;
    for (; *text && strchr(FLAG_LETTERS "-", *text); text++) {
        if (*text == '-')
            turns_on = false;
        if (*text == 'x')
            translation->is_verbose = turns_on;
        if (*text == 'a')
            translation->flags |= REGEX_ASCII;
        else if (*text != 'u' && *text != 'L')
            buf_add_char(translation->out, *text);
    }
    return text;
}

/* In Python a backslash hides the end of a comment. Gives that end, or the pattern's. */
static const char *skip_comment(const char *text, char end)
{
    while (*text && *text != end)
        text += *text == '\\' && text[1] ? 2 : 1;
    return text;
}

/* `text` follows "(". NULL on failure. */
static const char *translate_opening(struct translation *translation, const char *text, struct err *err)
{
    if (*text == '*') {
        err_record(err, ERR_FAILED, "nothing to repeat");
        return NULL;
    }
    if (text_starts_with(text, "?#")) {
        buf_add_text(translation->out, "(?#");
        text = skip_comment(text, ')');
        if (*text)
            buf_add_char(translation->out, *text++);
        return text;
    }
    /* Flags without a colon count for the whole pattern, where PCRE2 applies them from there on. */
    size_t letters = *text == '?' ? strspn(text + 1, FLAG_LETTERS) : 0;
    if (letters > 0 && text[1 + letters] == ')') {
        unsigned named = flags_named(text + 1, letters);
        translation->flags |= named;
        translation->is_verbose |= (named & REGEX_VERBOSE) != 0;
        return text + letters + 2;
    }
    buf_add_char(&translation->outer_verbosity, (char)translation->is_verbose);
    if (*text == '?')
        return translate_group_flags(translation, text + 1);
    buf_add_char(translation->out, '(');
    return text;
}

static void translate_closing(struct translation *translation)
{
    struct buf *outer = &translation->outer_verbosity;
    if (outer->length > 0) {
        translation->is_verbose = outer->data[outer->length - 1];
        buf_set_length(outer, outer->length - 1);
    }
    buf_add_char(translation->out, ')');
}

/* `text` follows "{". Python repeats only for digits and a comma. PCRE2 from 10.43 also does for {1, 2}. */
static const char *translate_brace(struct buf *out, const char *text)
{
    const char *end = text + strspn(text, DECIMAL_DIGITS);
    if (*end == ',')
        end += 1 + strspn(end + 1, DECIMAL_DIGITS);
    if (*end != '}' || end == text)
        buf_add_text(out, "\\{");
    else
        buf_add_text(out, *text == ',' ? "{0" : "{");
    return text;
}

static const char *translate_checked_escape(struct buf *out, const char *text, bool in_class, struct err *err)
{
    const char *rest = translate_escape(out, text + 1, in_class);
    if (!rest)
        err_record(err, ERR_FAILED, "bad escape %.2s", text);
    return rest;
}

/* `text` follows "[". NULL on failure. */
static const char *translate_class(struct buf *out, const char *text, struct err *err)
{
    buf_add_char(out, '[');
    if (*text == '^')
        buf_add_char(out, *text++);
    if (*text == ']')
        buf_add_char(out, *text++);
    while (text && *text && *text != ']') {
        if (*text == '\\') {
            text = translate_checked_escape(out, text, true, err);
            continue;
        }
        /* Python has no [:alpha:] or its kin. */
        if (strchr("[:.=", *text))
            buf_add_char(out, '\\');
        buf_add_char(out, *text++);
    }
    if (text && *text)
        buf_add_char(out, *text++);
    return text;
}

/* Gives what follows the item at `text`, or NULL on failure. */
static const char *translate_item(struct translation *translation, const char *text, struct err *err)
{
    switch (*text) {
    case '\\':
        return translate_checked_escape(translation->out, text, false, err);
    case '[':
        return translate_class(translation->out, text + 1, err);
    case '{':
        return translate_brace(translation->out, text + 1);
    case '(':
        return translate_opening(translation, text + 1, err);
    case ')':
        translate_closing(translation);
        return text + 1;
    default:
        if (*text == '#' && translation->is_verbose)
            return skip_comment(text, '\n');
        buf_add_char(translation->out, *text);
        return text + 1;
    }
}

int regex_translate(struct buf *out, const char *pattern, unsigned *flags, struct err *err)
{
    struct translation translation = {
        .out = out,
        .flags = *flags,
        .is_verbose = *flags & REGEX_VERBOSE,
        .outer_verbosity.arena = out->arena,
    };
    while (*pattern) {
        pattern = translate_item(&translation, pattern, err);
        if (!pattern)
            return -1;
    }
    *flags = translation.flags;
    return 0;
}
