#include "states/edit/pattern.h"

#include <string.h>
#include <strings.h>

#include "common/regex.h"

unsigned pattern_document_flags(const char *text)
{
    bool names_return = text && (strchr(text, '\r') || strstr(text, "\\r") || strcasestr(text, "\\x0d"));
    return names_return ? DOCUMENT_KEEP_CRLF : 0;
}

int pattern_search(struct document *document, const char *pattern, const struct value *flags, unsigned more_flags,
                   struct err *err)
{
    unsigned named;
    struct regex *regex;
    if (regex_flags(flags, &named, err) < 0 ||
        regex_compile(document->arena, pattern, named | more_flags | REGEX_BYTES, &regex, err) < 0)
        return -1;
    const struct value *text = document_text(document);
    return regex_find(regex, REGEX_SEARCH, text->text, text->length, NULL, err);
}
