/* Compiling a user's regular expression for a document, and searching it. */
#include "states/modules/file/edit/pattern_edit.h"

#include <string.h>
#include <strings.h>

unsigned pattern_document_flags(const char *text)
{
    bool names_return = text && (strchr(text, '\r') || strstr(text, "\\r") || strcasestr(text, "\\x0d"));
    return names_return ? DOCUMENT_KEEP_CRLF : 0;
}

int pattern_compile(struct document *document, const char *pattern, const struct value *flags, unsigned more_flags,
                    struct regex **ret, struct err *err)
{
    unsigned named;
    if (regex_flags(flags, &named, err) < 0)
        return -1;
    return regex_compile(document->arena, pattern, named | more_flags | (document->encoding ? 0 : REGEX_BYTES), ret,
                         err);
}

int pattern_search(struct document *document, const char *pattern, const struct value *flags, unsigned more_flags,
                   struct err *err)
{
    struct regex *regex;
    if (pattern_compile(document, pattern, flags, more_flags, &regex, err) < 0)
        return -1;
    const struct value *text = document_text(document);
    return regex_find(regex, REGEX_SEARCH, text->text, text->length, NULL, err);
}

int pattern_matches_line(struct document *document, struct regex *regex, enum regex_anchor anchor, size_t index,
                         struct err *err)
{
    const struct value *line = document_lines(document)->items[index];
    int found = regex_find(regex, anchor, line->text, line->length, NULL, err);
    size_t length = line_length_without_end(line);
    /* In a file of mixed endings, a carriage return would keep `$` from matching. */
    if (found == 0 && line->length - length == 2)
        return regex_find(regex, anchor, line->text, length, NULL, err);
    return found;
}
