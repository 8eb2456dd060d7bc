#include "states/edit/phrase.h"

#include <ctype.h>

#include "common/regex.h"
#include "common/text.h"

static bool is_space(char character)
{
    return isspace((unsigned char)character);
}

static const char *skip_space(const char *at, const char *end)
{
    while (at < end && is_space(*at))
        at++;
    return at;
}

/* As in Salt, only a line with both kinds of quote keeps the spacing inside its double quotes. */
static void add_words(struct value *words, const struct value *line)
{
    const char *end = line->text + line->length;
    bool quoting = strchr(line->text, '\'') && !strstr(line->text, "'\\\"");
    for (const char *word = skip_space(line->text, end); word < end;) {
        const char *closing = quoting && *word == '"' ? strchr(word + 1, '"') : NULL;
        const char *after = closing ? closing + 1 : word;
        while (!closing && after < end && !is_space(*after))
            after++;
        list_add(words, value_string_n(words->arena, word, (size_t)(after - word)));
        word = skip_space(after, end);
    }
}

static bool starts_line(const char *start, const char *at)
{
    while (at > start && at[-1] != '\n' && is_space(at[-1]))
        at--;
    return at == start || at[-1] == '\n';
}

static bool ends_line(const char *at, const char *end)
{
    while (at < end && *at != '\n' && is_space(*at))
        at++;
    return at == end || *at == '\n';
}

static bool words_fill_lines(const struct value *words, const char *at, const char *end)
{
    LIST_EACH (word, words) {
        at = skip_space(at, end);
        if (word->length > (size_t)(end - at) || memcmp(at, word->text, word->length) != 0)
            return false;
        at += word->length;
    }
    return ends_line(at, end);
}

/* The place after the last newline counts as a line here, so that a blank phrase is not added on every run. */
static bool has_blank_line(const char *at, const char *end)
{
    while (!ends_line(at, end)) {
        at = memchr(at, '\n', (size_t)(end - at));
        if (!at)
            return false;
        at++;
    }
    return true;
}

bool phrase_is_present(struct arena *arena, const struct value *text, const struct value *phrase)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct value *lines = text_lines(scratch, phrase->text, phrase->length);
    struct value *words = list_new(scratch);
    LIST_EACH (line, lines)
        add_words(words, line);

    const char *end = text->text + text->length;
    const struct value *first = list_at(words, 0);
    if (!first)
        return has_blank_line(text->text, end);
    for (const char *at = text->text; at < end; at++) {
        at = memmem(at, (size_t)(end - at), first->text, first->length);
        if (!at)
            return false;
        if (starts_line(text->text, at) && words_fill_lines(words, at, end))
            return true;
    }
    return false;
}

bool phrase_is_present_exactly(struct arena *arena, const struct value *text, const struct value *phrase)
{
    if (memmem(text->text, text->length, phrase->text, phrase->length))
        return true;
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct err not_a_pattern = { .arena = scratch };
    struct regex *regex;
    return regex_compile(scratch, phrase->text, REGEX_MULTILINE | REGEX_BYTES, &regex, &not_a_pattern) == 0 &&
           regex_find(regex, REGEX_SEARCH, text->text, text->length, NULL, &not_a_pattern) > 0;
}
