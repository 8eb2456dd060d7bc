#include "common/wrap.h"

#include "common/text.h"
#include "common/utf8.h"

static bool is_letter(char byte)
{
    return byte == '_' || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z');
}

/* Of the piece that starts at `text`: a run of spaces, or a word up to a hyphen between letters. */
static size_t piece_length(const char *text)
{
    if (*text == ' ')
        return strspn(text, " ");
    size_t length = strcspn(text, " ");
    for (size_t at = 2; at + 2 < length; at++) {
        if (text[at] == '-' && is_letter(text[at - 2]) && is_letter(text[at - 1]) && is_letter(text[at + 1]) &&
            is_letter(text[at + 2]))
            return at + 1;
    }
    return length;
}

static size_t line_length(const char *text, size_t width)
{
    size_t length = 0, used = 0;
    while (text[length]) {
        size_t piece = piece_length(text + length), needed = utf8_count(text + length, piece);
        if (used + needed > width) {
            /* A word longer than any line fills this one. */
            for (size_t end = length + piece; needed > width && used < width; used++)
                utf8_next(text, end, &length);
            break;
        }
        length += piece;
        used += needed;
    }
    return length;
}

struct value *text_wrap(struct arena *arena, const char *text, size_t width)
{
    char *rest = arena_strdup(arena, text);
    for (char *at = rest; (at = strpbrk(at, "\t\n\r\v\f"));)
        *at = ' ';
    struct value *lines = list_new(arena);
    while (*rest) {
        size_t length = line_length(rest, width);
        const char *line = text_strip_end(arena, arena_copy(arena, rest, length));
        if (*line)
            list_add_string(lines, line);
        rest += length + strspn(rest + length, " ");
    }
    return lines;
}
