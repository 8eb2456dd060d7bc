/* Finding a text in a document, however it is spaced. */
#include "states/modules/file/edit/phrase_edit.h"

#include <ctype.h>

#include "common/base/text.h"
#include "common/text/regex.h"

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

static void add_without_space(struct buf *out, const char *text, size_t length)
{
    for (size_t at = 0; at < length; at++) {
        if (!is_space(text[at]))
            buf_add_char(out, text[at]);
    }
}

struct phrase_index phrase_index(struct arena *arena, const struct value *text)
{
    struct phrase_index index = { .arena = arena, .text = text, .starts = dict_new(arena) };
    struct buf key = { .arena = arena };
    /* The place after the last newline counts as a line here, so that a blank phrase is not added on every run. */
    for (size_t start = 0, end; start <= text->length; start = end + 1) {
        const char *newline = memchr(text->text + start, '\n', text->length - start);
        end = newline ? (size_t)(newline - text->text) : text->length;
        buf_reserve(&key, 0);
        buf_set_length(&key, 0);
        add_without_space(&key, text->text + start, end - start);
        struct value *starts = dict_get_n(index.starts, key.data, key.length);
        if (!starts) {
            starts = list_new(arena);
            dict_put(index.starts, value_string_n(arena, key.data, key.length), starts);
        }
        list_add(starts, value_int(arena, (int64_t)start));
    }
    return index;
}

bool phrase_is_present(const struct phrase_index *index, const struct value *phrase)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(index->arena);
    const struct value *text = index->text;
    struct value *lines = text_lines(scratch, phrase->text, phrase->length);
    struct value *words = list_new(scratch);
    LIST_EACH (line, lines)
        add_words(words, line);
    if (words->length == 0)
        return dict_get(index->starts, "") != NULL;

    /* The first line of a match holds the phrase up to one of its words. */
    struct buf key = { .arena = scratch };
    LIST_EACH (word, words) {
        add_without_space(&key, word->text, word->length);
        const struct value *starts = dict_get_n(index->starts, key.data, key.length);
        LIST_EACH (start, starts) {
            if (words_fill_lines(words, text->text + start->integer, text->text + text->length))
                return true;
        }
    }
    return false;
}

static bool fills_lines(struct arena *arena, const struct value *text, const char *pattern)
{
    struct err not_a_pattern = { .arena = arena };
    struct regex *regex;
    const char *whole = arena_printf(arena, "^(?:%s)\r?$", pattern);
    return regex_compile(arena, whole, REGEX_MULTILINE | REGEX_BYTES, &regex, &not_a_pattern) == 0 &&
           regex_find(regex, REGEX_SEARCH, text->text, text->length, NULL, &not_a_pattern) > 0;
}

static bool holds_lines(const struct value *text, const char *lines)
{
    size_t length = strlen(lines);
    const char *end = text->text + text->length;
    for (const char *at = text->text; at <= end && (at = memmem(at, (size_t)(end - at), lines, length)); at++) {
        if ((at == text->text || at[-1] == '\n') && ends_line(at + length, end))
            return true;
    }
    return false;
}

bool phrase_is_present_exactly(struct arena *arena, const struct value *text, const struct value *phrase)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    const char *lines = text_join(scratch, text_lines(scratch, phrase->text, phrase->length), "\n");
    return holds_lines(text, lines) || fills_lines(scratch, text, lines);
}
