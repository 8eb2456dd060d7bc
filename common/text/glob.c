/* Matching text against a shell-style pattern. */
#include "common/text/glob.h"

#include <string.h>

#include "common/base/utf8.h"

/* The closing bracket of the set that starts at `open`, or NULL when the bracket is only a character. */
static const char *set_end(const char *open)
{
    const char *first = open + 1 + (open[1] == '!');
    if (*first)
        return strchr(first + 1, ']');
    return NULL;
}

static bool set_contains(const char *members, size_t length, uint32_t character)
{
    bool negated = *members == '!';
    for (size_t at = negated; at < length;) {
        uint32_t low = utf8_next(members, length, &at);
        uint32_t high = low;
        if (at + 1 < length && members[at] == '-') {
            at++;
            high = utf8_next(members, length, &at);
        }
        if (low <= character && character <= high)
            return !negated;
    }
    return negated;
}

/* Matches one character against the pattern's next element, which is no star, and moves past that element. */
static bool match_element(const char *pattern, size_t length, size_t *at, uint32_t character)
{
    const char *element = pattern + *at;
    const char *end = *element == '[' ? set_end(element) : NULL;
    if (end) {
        *at = (size_t)(end + 1 - pattern);
        return set_contains(element + 1, (size_t)(end - element - 1), character);
    }
    return utf8_next(pattern, length, at) == character || *element == '?';
}

bool glob_match(const char *pattern, const char *text)
{
    size_t pattern_length = strlen(pattern);
    size_t text_length = strlen(text);
    size_t in_pattern = 0;
    size_t in_text = 0;
    /* Only the latest star ever needs to take more, so there is no deeper backtracking. */
    size_t after_star = 0;
    size_t star_reach = 0;
    while (in_text < text_length) {
        if (pattern[in_pattern] == '*') {
            after_star = ++in_pattern;
            star_reach = in_text;
            continue;
        }
        uint32_t character = utf8_next(text, text_length, &in_text);
        if (in_pattern < pattern_length && match_element(pattern, pattern_length, &in_pattern, character))
            continue;
        if (after_star == 0)
            return false;
        utf8_next(text, text_length, &star_reach);
        in_pattern = after_star;
        in_text = star_reach;
    }
    return in_pattern + strspn(pattern + in_pattern, "*") == pattern_length;
}

bool glob_has_wildcards(const char *text)
{
    return strpbrk(text, "*?[") != NULL;
}
