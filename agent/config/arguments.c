/* Turning a job's words into typed arguments and keywords. */
#include "agent/config/arguments.h"

#include <ctype.h>

#include "common/base/stand_in.h"
#include "common/base/text.h"
#include "common/codec/yaml.h"

#define KEYWORD_MARK "__kwarg__"

static bool is_never_typed(struct arena *arena, const char *word)
{
    const char *bare = text_strip(arena, word);
    if (!*bare || text_equal(bare, "---") || text_equal(bare, "=") || text_equal(bare, "...") ||
        strpbrk(word, "\t\r\n"))
        return true;
    /* To YAML, 2024_01_02 is a number. */
    return strchr(bare, '_') && bare[strspn(bare, "0123456789_")] == '\0';
}

struct value *argument_type(struct arena *arena, const char *word)
{
    struct value *text = value_string(arena, word);
    if (text_equal(word, "None"))
        return value_null();
    struct err err = { .arena = arena };
    struct value *typed;
    if (is_never_typed(arena, word) || text_equal(word, "|") || text_equal(word, "!") ||
        yaml_decode(arena, word, text->length, "an argument", &typed, &err) < 0)
        return text;

    /* A shell command keeps what YAML takes for a comment. */
    if (strchr(word, '#'))
        return typed->type == V_STRING || typed->type == V_NULL ? text : typed;
    if (typed->type == V_DICT)
        return *word == '{' ? typed : text;
    if (typed->type == V_LIST)
        return *word == '[' ? typed : text;
    /* A job's id has twenty digits, and is text. */
    return typed->type == V_BYTES || value_is_big_integer(typed) ? text : typed;
}

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

/* Whether the word is "name=value". A comparison such as a==b is not, nor is a value of several lines. */
static bool split_keyword(struct arena *arena, const char *word, const char **name, const char **text)
{
    if (!is_name_byte(*word) || isdigit((unsigned char)*word))
        return false;
    const char *end = word;
    while (is_name_byte(*end) || *end == '.' || *end == '-')
        end++;
    if (end[0] != '=' || end[1] == '=')
        return false;
    size_t line = strcspn(end + 1, "\n");
    if (end[1 + line] && end[2 + line])
        return false;
    *name = arena_copy(arena, word, (size_t)(end - word));
    *text = arena_copy(arena, end + 1, line);
    return true;
}

struct value *arguments_from_words(struct arena *arena, const struct value *words, const struct value *verbatim)
{
    struct value *arg = list_new(arena);
    struct value *keywords = dict_new(arena);
    dict_set_bool(keywords, KEYWORD_MARK, true);
    LIST_EACH (word, words) {
        const char *name, *text;
        if (!split_keyword(arena, word->text, &name, &text))
            list_add(arg, argument_type(arena, word->text));
        else if (list_contains_text(verbatim, name))
            dict_set_string(keywords, name, text);
        else
            dict_set(keywords, name, argument_type(arena, text));
    }
    if (dict_length(keywords) > 1)
        list_add(arg, keywords);
    return arg;
}

void arguments_parse(struct arena *arena, const struct value *arg, bool words, struct value **positional,
                     struct value **keywords)
{
    *positional = list_new(arena);
    *keywords = dict_new(arena);
    LIST_EACH (item, arg) {
        const char *name, *text;
        if (dict_flag(item, KEYWORD_MARK, false))
            dict_update(*keywords, item);
        else if (words && item->type == V_STRING && split_keyword(arena, item->text, &name, &text))
            dict_set(*keywords, name, argument_type(arena, text));
        else
            list_add(*positional, item);
    }
    dict_remove(*keywords, KEYWORD_MARK);
}
