/* Parsing Python's requirements, and comparing its versions. */
#include "states/modules/pip/requirement.h"

#include <ctype.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "states/kit/version.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyz"
#define SEPARATORS "._-"

const char *python_name(struct arena *arena, const char *name)
{
    struct buf normal = { .arena = arena };
    for (const char *at = name; *at; at++) {
        if (!strchr(SEPARATORS, *at))
            buf_add_char(&normal, (char)tolower((unsigned char)*at));
        else if (at == name || !strchr(SEPARATORS, at[-1]))
            buf_add_char(&normal, '-');
    }
    return buf_text(&normal);
}

struct requirement requirement_parse(struct arena *arena, const char *text)
{
    struct requirement requirement = { text, NULL, "" };
    const char *plain = text_replace(arena, text_lower(arena, text), " ", "");
    const char *egg = strstr(plain, "#egg=");
    const char *start = egg ? egg + strlen("#egg=") : plain;
    size_t length = strspn(start, LETTERS DIGITS SEPARATORS);
    const char *rest = start + length;
    bool is_file = text_ends_with(plain, ".whl") || text_ends_with(plain, ".tar.gz") || text_ends_with(plain, ".zip");
    if (!egg && *rest != '@' && (is_file || !isalnum((unsigned char)*start) || !strchr("[<>=!~;(", *rest)))
        return requirement;
    requirement.name = python_name(arena, arena_copy(arena, start, length));
    if (*rest == '[')
        rest += strcspn(rest, "]");
    rest += strspn(rest, "](");
    if (*rest && strchr("<>=!~", *rest))
        requirement.conditions = arena_copy(arena, rest, strcspn(rest, ";)&"));
    return requirement;
}

/* By its first letter: development releases come first, then alphas, betas and candidates, and post-releases last. */
static const char *suffix_in_debian_terms(char kind)
{
    switch (kind) {
    case 'd':
        return "~~x";
    case 'a':
        return "~a";
    case 'b':
        return "~b";
    case 'c':
        return "~c";
    default:
        return "+x";
    }
}

/* Spelled so that Debian's order, where a tilde comes before all else, gives Python's. */
static const char *in_debian_terms(struct arena *arena, const char *version)
{
    const char *at = text_replace(arena, text_lower(arena, version), "!", ":");
    at += *at == 'v';
    size_t length = strspn(at, DIGITS ".:");
    struct buf terms = { .arena = arena };
    buf_add(&terms, at, length);
    while (text_ends_with(buf_text(&terms), ".") || text_ends_with(buf_text(&terms), ".0"))
        buf_set_length(&terms, terms.length - 1);
    for (at += length; *at && *at != '+';) {
        at += strspn(at, SEPARATORS);
        char kind = *at;
        if (text_starts_with(at, "rc") || text_starts_with(at, "pre"))
            kind = 'c';
        at += strspn(at, LETTERS);
        if (*at && strchr(SEPARATORS, *at) && isdigit((unsigned char)at[1]))
            at++;
        size_t digits = strspn(at, DIGITS);
        buf_printf(&terms, "%s0%.*s", suffix_in_debian_terms(kind), (int)digits, at);
        at += digits;
        at += *at && !strchr(LETTERS SEPARATORS "+", *at);
    }
    return buf_text(&terms);
}

int python_version_compare(struct arena *arena, const char *a, const char *b)
{
    return deb_compare(in_debian_terms(arena, a), in_debian_terms(arena, b));
}

/* `prefix` ends in a dot. */
static bool is_in_series(struct arena *arena, const char *version, const char *prefix)
{
    const char *release = arena_copy(arena, version, strspn(version, DIGITS ".!"));
    /* Zeros pad it, since version 1 is in the series 1.0.*. */
    const char *padding = text_ends_with(release, ".") ? "0.0." : ".0.0.";
    return text_starts_with(text_concat(arena, release, padding, NULL), prefix);
}

static bool meets(struct arena *arena, const char *version, const char *condition)
{
    const char *wanted = condition + strspn(condition, "<>=!~");
    const char *last_dot = strrchr(wanted, '.');
    const char *series = arena_copy(arena, wanted, last_dot ? (size_t)(last_dot + 1 - wanted) : 0);
    if (text_ends_with(wanted, ".*"))
        return is_in_series(arena, version, series) == (*condition == '=');
    int order = python_version_compare(arena, version, wanted);
    switch (*condition) {
    case '~':
        return order >= 0 && is_in_series(arena, version, series);
    case '!':
        return order != 0;
    case '<':
        return order < 0 || (order == 0 && condition[1] == '=');
    case '>':
        return order > 0 || (order == 0 && condition[1] == '=');
    default:
        return order == 0;
    }
}

bool requirement_is_met(struct arena *arena, const struct requirement *requirement, const char *version)
{
    const struct value *conditions = text_split(arena, requirement->conditions, ",");
    LIST_EACH (condition, conditions) {
        if (condition->length > 0 && !meets(arena, version, condition->text))
            return false;
    }
    return true;
}
