/* Matching a path against globs and regular expressions. */
#include "states/kit/file/patterns.h"

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/glob.h"
#include "common/text/regex.h"

int patterns_match(const struct value *patterns, const char *path, struct err *err)
{
    LIST_EACH (pattern, patterns) {
        const char *text = value_as_written(err->arena, pattern);
        const char *regex = text_after(text, "E@");
        int matched;
        if (regex)
            matched = regex_test(regex, 0, REGEX_SEARCH, path, err);
        else
            matched = glob_match(text, path);
        if (matched != 0)
            return matched;
    }
    return 0;
}
