/* Splitting a line into words and the blanks between them, and joining it again. */
#include "states/kit/edit/columns.h"

#include "common/base/buf.h"
#include "common/base/text.h"

struct columns columns_split(struct arena *arena, const char *line, size_t length)
{
    struct columns columns = { list_new(arena), list_new(arena), line };
    const char *text = arena_copy(arena, line, length);
    for (;;) {
        size_t gap = strspn(text, TEXT_WHITESPACE);
        size_t word = strcspn(text + gap, TEXT_WHITESPACE);
        if (word == 0)
            return columns;
        list_add(columns.gaps, value_string_n(arena, text, gap));
        list_add(columns.words, value_string_n(arena, text + gap, word));
        text += gap + word;
        columns.rest += gap + word;
    }
}

const char *columns_join(const struct columns *columns)
{
    struct buf line = { .arena = columns->words->arena };
    LIST_EACH (word, columns->words) {
        buf_add_text(&line, columns->gaps->items[word_index]->text);
        buf_add_text(&line, word->text);
    }
    buf_add_text(&line, columns->rest);
    return buf_text(&line);
}

void columns_set(struct columns *columns, size_t index, const char *word)
{
    if (index < columns->words->length) {
        list_set(columns->words, index, value_string(columns->words->arena, word));
        return;
    }
    list_add_string(columns->gaps, " ");
    list_add_string(columns->words, word);
}

void columns_remove(struct columns *columns, size_t index)
{
    bool is_last = index + 1 == columns->words->length;
    list_remove(columns->gaps, is_last ? index : index + 1);
    list_remove(columns->words, index);
}
