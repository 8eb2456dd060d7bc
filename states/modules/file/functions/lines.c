/* file.* functions that search a file or add lines to it. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/regex.h"
#include "states/core/function.h"
#include "states/modules/file/edit/pattern_edit.h"

enum addition {
    APPEND,
    PREPEND,
    WRITE,
};

struct lines_args {
    const char *path;
    struct value *lines;
    struct value *args;
};

static const struct param lines_params[] = {
    PARAM(lines_args, path, P_PATH, .required = true, .doc = "The file."),
    PARAM(lines_args, lines, P_REST, .doc = "The lines."),
    PARAM(lines_args, args, P_LIST, .doc = "The lines again, for those that look like key=value."),
    PARAM_EXTRAS_IGNORED,
};

static int file_add_lines(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct lines_args *args = bound;
    enum addition addition = call->function->variant;
    struct document *document = document_from_text(call->arena, args->path, value_string(call->arena, ""), 0);
    if (addition != WRITE &&
        document_read(call->arena, args->path, addition == PREPEND ? DOCUMENT_MAY_BE_MISSING : 0, &document, err) < 0)
        return -1;

    const struct value *lines = args->args ? args->args : args->lines;
    size_t start = addition == APPEND ? document_lines(document)->length : 0;
    LIST_EACH (line, lines)
        document_insert_line(document, start + line_index, value_as_written(call->arena, line));
    if (document_save(call->host, document, NULL, err) < 0)
        return -1;
    *ret = value_printf(call->arena, "%s %zu lines to \"%s\"", addition == PREPEND ? "Prepended" : "Wrote",
                        lines->length, args->path);
    return 0;
}

struct search_args {
    const char *path;
    const char *pattern;
    struct value *flags;
    bool ignore_if_missing;
    bool multiline;
};

static const struct param search_params[] = {
    PARAM(search_args, path, P_PATH, .required = true, .doc = "The file."),
    PARAM(search_args, pattern, P_STRING, .required = true, .doc = "A Python regular expression."),
    PARAM(search_args, flags, P_ANY, .fallback = "8", .doc = "Python's flags, as a number or names."),
    PARAM_IGNORED(bufsize, "The whole file is always searched."),
    PARAM(search_args, ignore_if_missing, P_BOOL, .doc = "Return False for a missing file."),
    PARAM(search_args, multiline, P_BOOL, .doc = "Add the MULTILINE flag."),
};

static int file_search(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct search_args *args = bound;
    struct document *document;
    unsigned flags = DOCUMENT_MAY_BE_MISSING | pattern_document_flags(args->pattern);
    if (document_read(call->arena, args->path, flags, &document, err) < 0)
        return -1;
    if (!document->exists && !args->ignore_if_missing)
        return err_set_kind(err, ERR_MISSING, "File not found: %s", args->path);

    int found = 0;
    if (document->exists)
        found = pattern_search(document, args->pattern, args->flags, args->multiline ? REGEX_MULTILINE : 0, err);
    *ret = value_bool(found > 0);
    return found < 0 ? -1 : 0;
}

struct contains_args {
    const char *path;
    const char *text;
    const char *lchar;
};

static const struct param contains_params[] = {
    PARAM(contains_args, path, P_PATH, .required = true, .doc = "The file."),
    PARAM(contains_args, text, P_STRING, .required = true, .doc = "The text, whose outer whitespace does not count."),
};

static int file_contains(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct contains_args *args = bound;
    struct document *document;
    if (document_read(call->arena, args->path, DOCUMENT_MAY_BE_MISSING, &document, err) < 0)
        return -1;
    const struct value *content = document_text(document);
    const char *text = text_strip(call->arena, args->text);
    *ret = value_bool(document->exists && memmem(content->text, content->length, text, strlen(text)));
    return 0;
}

static const struct param contains_regex_params[] = {
    PARAM(contains_args, path, P_PATH, .required = true, .doc = "The file."),
    PARAM_NAMED(contains_args, text, "regex", P_STRING, .required = true, .doc = "A Python regular expression."),
    PARAM(contains_args, lchar, P_STRING, .fallback = "", .doc = "Characters to drop from the start of each line."),
};

static int file_contains_regex(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct contains_args *args = bound;
    struct document *document;
    struct regex *regex;
    if (regex_compile(call->arena, args->text, 0, &regex, err) < 0 ||
        document_read(call->arena, args->path, DOCUMENT_MAY_BE_MISSING, &document, err) < 0)
        return -1;
    int found = 0;
    for (size_t index = 0; found == 0 && index < document_lines(document)->length; index++) {
        const struct value *line = document_lines(document)->items[index];
        size_t dropped = strspn(line->text, args->lchar);
        found = regex_find(regex, REGEX_SEARCH, line->text + dropped, line->length - dropped, NULL, err);
    }
    *ret = value_bool(found > 0);
    return found < 0 ? -1 : 0;
}

static const struct function line_functions[] = {
    { "file.append", file_add_lines, SIGNATURE(lines_args, lines_params), .variant = APPEND,
      .doc = "Add lines to the end of a file." },
    { "file.prepend", file_add_lines, SIGNATURE(lines_args, lines_params), .variant = PREPEND,
      .doc = "Add lines to the start of a file." },
    { "file.write", file_add_lines, SIGNATURE(lines_args, lines_params), .variant = WRITE,
      .doc = "Make these lines a file's whole content." },
    { "file.contains", file_contains, SIGNATURE(contains_args, contains_params),
      .doc = "Return whether a text occurs in a file." },
    { "file.contains_regex", file_contains_regex, SIGNATURE(contains_args, contains_regex_params),
      .doc = "Return whether a pattern occurs in a line of a file." },
    { "file.search", file_search, SIGNATURE(search_args, search_params),
      .doc = "Return whether a pattern occurs in a file." },
};
REGISTER_FUNCTIONS(line_functions);
