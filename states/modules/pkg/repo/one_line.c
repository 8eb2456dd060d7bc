/* apt's one-line format of sources. */
#include "common/base/buf.h"
#include "common/base/text.h"
#include "states/modules/pkg/repo/sources.h"

#define BLANKS " \t"

/* A line, cut as apt cuts it. */
struct pieces {
    const char *indent;
    const char *hashes; /* what switches the source off, or empty */
    struct value *words;
    struct value *gaps; /* the blanks before a word, by the word */
    const char *tail;   /* blanks and the comment */
};

/* Brackets and quotes hold a word together, as in cdrom:[Debian 12]/. */
static size_t word_length(const char *text)
{
    const char *end = text;
    while (*end && !strchr("#" TEXT_WHITESPACE, *end)) {
        const char *closing = NULL;
        if (*end == '[')
            closing = strchr(end, ']');
        else if (*end == '"')
            closing = strchr(end + 1, '"');
        end = closing ? closing + 1 : end + 1;
        /* The options need no blank after them. */
        if (closing && *text == '[')
            break;
    }
    return (size_t)(end - text);
}

static const char *take(struct arena *arena, const char **text, size_t length)
{
    *text += length;
    return arena_copy(arena, *text - length, length);
}

static struct pieces cut_line(struct arena *arena, const char *line)
{
    struct pieces pieces = { .words = list_new(arena), .gaps = dict_new(arena) };
    pieces.indent = take(arena, &line, strspn(line, TEXT_WHITESPACE));
    pieces.hashes = take(arena, &line, strspn(line, "#" BLANKS));
    while (word_length(line + strspn(line, TEXT_WHITESPACE)) > 0) {
        const char *gap = take(arena, &line, strspn(line, TEXT_WHITESPACE));
        const char *word = take(arena, &line, word_length(line));
        list_add_string(pieces.words, word);
        if (*gap)
            dict_set_string(pieces.gaps, word, gap);
    }
    pieces.tail = line;
    return pieces;
}

static struct value *parse_options(struct arena *arena, const char *word)
{
    struct value *options = dict_new(arena);
    const struct value *items = text_words(arena, arena_copy(arena, word + 1, strcspn(word + 1, "]")));
    LIST_EACH (item, items) {
        const char *text = text_replace(arena, item->text, "\"", "");
        const char *name = take(arena, &text, strcspn(text, "="));
        dict_set_string(options, name, *text ? text + 1 : "");
    }
    return options;
}

bool apt_source_parse(struct arena *arena, const char *line, struct apt_source *ret)
{
    struct pieces pieces = cut_line(arena, line);
    const struct value *words = pieces.words;
    *ret = (struct apt_source){ .disabled = *pieces.hashes, .options = dict_new(arena), .comps = list_new(arena) };
    size_t next = 1;
    if (words->length > next && *words->items[next]->text == '[')
        ret->options = parse_options(arena, words->items[next++]->text);
    if (words->length < next + 2)
        return false;
    ret->type = words->items[0]->text;
    ret->uri = words->items[next++]->text;
    ret->dist = text_replace(arena, words->items[next++]->text, "\"", "");
    for (; next < words->length; next++)
        list_add_string(ret->comps, text_replace(arena, words->items[next]->text, "\"", ""));
    const char *hash = strchr(pieces.tail, '#');
    ret->comment = hash ? text_strip_end(arena, hash + 1) : NULL;
    return (text_equal(ret->type, "deb") || text_equal(ret->type, "deb-src")) && strchr(ret->uri, ':');
}

static const char *format_options(struct arena *arena, const struct value *options)
{
    struct value *items = list_new(arena);
    DICT_EACH (option, options)
        list_add(items, value_printf(arena, "%s=%s", option->key->text, option->value->text));
    return arena_printf(arena, "[%s]", text_join(arena, items, " "));
}

const char *apt_source_format(struct arena *arena, const struct apt_source *source, const char *model)
{
    struct pieces pieces = cut_line(arena, model ? model : "");
    struct apt_source old;
    apt_source_parse(arena, model ? model : "", &old);

    struct value *words = list_new(arena);
    if (source->options->length > 0 && value_equal(source->options, old.options))
        list_add(words, pieces.words->items[1]);
    else if (source->options->length > 0)
        list_add_string(words, format_options(arena, source->options));
    list_add_string(words, source->uri);
    list_add_string(words, source->dist);
    list_extend(words, source->comps);

    struct buf line = { .arena = arena };
    buf_add_text(&line, pieces.indent);
    if (source->disabled)
        buf_add_text(&line, old.disabled ? pieces.hashes : "# ");
    buf_add_text(&line, source->type);
    LIST_EACH (word, words)
        buf_printf(&line, "%s%s", dict_text(pieces.gaps, word->text, " "), word->text);
    if (text_equal(source->comment, old.comment))
        buf_add_text(&line, pieces.tail);
    else if (!text_is_empty(source->comment))
        buf_printf(&line, " #%s", source->comment);
    return buf_text(&line);
}
