/* Matching and substituting with Python's patterns, on PCRE2. */
#include "common/text/regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <strings.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/text/regex_syntax.h"

#define OCTAL_DIGITS "01234567"
#define DECIMAL_DIGITS "0123456789"

struct regex {
    struct arena *arena;
    const char *pattern;
    unsigned flags;
    pcre2_general_context *memory;
    pcre2_code *code, *byte_code; /* the second is compiled when a subject first needs it */
    pcre2_match_context *limits;
    pcre2_match_data *data;
    uint32_t group_count;
    struct regex_span *groups;
};

static int add_flag(const struct value *name, unsigned *flags, struct err *err)
{
    static const struct {
        const char *name, *letter;
        unsigned flag;
    } known[] = {
        { "IGNORECASE", "I", REGEX_IGNORECASE }, { "LOCALE", "L", REGEX_LOCALE },
        { "MULTILINE", "M", REGEX_MULTILINE },   { "DOTALL", "S", REGEX_DOTALL },
        { "UNICODE", "U", REGEX_UNICODE },       { "VERBOSE", "X", REGEX_VERBOSE },
        { "ASCII", "A", REGEX_ASCII },           { "NOFLAG", "NOFLAG", 0 },
    };
    if (value_is(name, V_INT) && name->integer >= 0 && name->integer < REGEX_BYTES) {
        *flags |= (unsigned)name->integer;
        return 0;
    }
    for (size_t index = 0; value_text(name) && index < ARRAY_LENGTH(known); index++) {
        if (strcasecmp(name->text, known[index].name) == 0 || strcasecmp(name->text, known[index].letter) == 0) {
            *flags |= known[index].flag;
            return 0;
        }
    }
    return err_set_kind(err, ERR_USAGE, "Invalid re flag given: %s", value_str(err->arena, name));
}

int regex_flags(const struct value *names, unsigned *ret, struct err *err)
{
    unsigned flags = 0;
    if (!value_is_none(names) && names->type != V_LIST && add_flag(names, &flags, err) < 0)
        return -1;
    LIST_EACH (name, names) {
        if (add_flag(name, &flags, err) < 0)
            return -1;
    }
    *ret = flags;
    return 0;
}

static int compile(struct regex *regex, bool as_bytes, pcre2_code **ret, struct err *err)
{
    struct buf pattern = { .arena = regex->arena };
    unsigned flags = regex->flags;
    if (regex_translate(&pattern, regex->pattern, &flags, err) < 0)
        return err_note(err, "regular expression '%s'", regex->pattern);

    uint32_t options = PCRE2_ALT_CIRCUMFLEX | PCRE2_NEVER_BACKSLASH_C;
    options |= flags & REGEX_IGNORECASE ? PCRE2_CASELESS : 0;
    options |= flags & REGEX_MULTILINE ? PCRE2_MULTILINE : 0;
    options |= flags & REGEX_DOTALL ? PCRE2_DOTALL : 0;
    options |= flags & REGEX_VERBOSE ? PCRE2_EXTENDED : 0;
    if (!as_bytes)
        options |= flags & REGEX_ASCII ? PCRE2_UTF : PCRE2_UTF | PCRE2_UCP;
    pcre2_compile_context *context = pcre2_compile_context_create(regex->memory);
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);

    int problem;
    PCRE2_SIZE offset;
    *ret = pcre2_compile((PCRE2_SPTR)buf_text(&pattern), pattern.length, options, &problem, &offset, context);
    if (*ret)
        return 0;
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(problem, message, sizeof message);
    return err_set(err, "regular expression '%s': %s", regex->pattern, (const char *)message);
}

static void *allocate(size_t size, void *arena)
{
    return arena_grow(arena, NULL, 0, size);
}

static void release(void *memory, void *arena)
{
}

int regex_compile(struct arena *arena, const char *pattern, unsigned flags, struct regex **ret, struct err *err)
{
    struct regex *regex = ARENA_NEW(arena, struct regex);
    *regex = (struct regex){ .arena = arena, .pattern = arena_strdup(arena, pattern), .flags = flags };
    if (!utf8_valid(pattern, strlen(pattern)))
        regex->flags |= REGEX_BYTES;
    regex->memory = pcre2_general_context_create(allocate, release, arena);
    if (compile(regex, regex->flags & REGEX_BYTES, &regex->code, err) < 0)
        return -1;
    if (regex->flags & REGEX_BYTES)
        regex->byte_code = regex->code;
    pcre2_pattern_info(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    regex->groups = arena_array(arena, regex->group_count + 1, sizeof *regex->groups);
    regex->data = pcre2_match_data_create(regex->group_count + 1, regex->memory);
    regex->limits = pcre2_match_context_create(regex->memory);
    pcre2_set_match_limit(regex->limits, REGEX_STEPS_MAX);
    pcre2_set_heap_limit(regex->limits, REGEX_HEAP_KIB_MAX);
    *ret = regex;
    return 0;
}

size_t regex_group_count(const struct regex *regex)
{
    return regex->group_count;
}

struct regex_match regex_scan(struct regex *regex, const char *subject, size_t length)
{
    bool as_bytes = (regex->flags & REGEX_BYTES) || !utf8_valid(subject, length);
    return (struct regex_match){ .regex = regex, .subject = subject, .length = length, .as_bytes = as_bytes };
}

static int run(struct regex_match *match, uint32_t options, struct err *err)
{
    struct regex *regex = match->regex;
    if (match->as_bytes && !regex->byte_code && compile(regex, true, &regex->byte_code, err) < 0)
        return -1;
    int status = pcre2_match(match->as_bytes ? regex->byte_code : regex->code, (PCRE2_SPTR)match->subject,
                             match->length, match->position, options | PCRE2_NO_UTF_CHECK, regex->data, regex->limits);
    if (status == PCRE2_ERROR_NOMATCH)
        return 0;
    if (status < 0) {
        PCRE2_UCHAR message[256];
        pcre2_get_error_message(status, message, sizeof message);
        return err_set(err, "regular expression '%s' backtracks too much: %s", regex->pattern, (const char *)message);
    }
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(regex->data);
    for (size_t group = 0; group <= regex->group_count; group++, offsets += 2) {
        bool matched = group < (size_t)status && offsets[0] != PCRE2_UNSET;
        regex->groups[group] = matched ? (struct regex_span){ offsets[0], offsets[1], true } : (struct regex_span){ 0 };
    }
    match->groups = regex->groups;
    match->position = regex->groups[0].end;
    match->after_empty = regex->groups[0].start == regex->groups[0].end;
    return 1;
}

int regex_next(struct regex_match *match, struct err *err)
{
    return run(match, match->after_empty ? PCRE2_NOTEMPTY_ATSTART : 0, err);
}

int regex_find(struct regex *regex, enum regex_anchor anchor, const char *subject, size_t length,
               struct regex_match *ret, struct err *err)
{
    static const uint32_t options[] = { 0, PCRE2_ANCHORED, PCRE2_ANCHORED | PCRE2_ENDANCHORED };
    struct regex_match match = regex_scan(regex, subject, length);
    int found = run(&match, options[anchor], err);
    if (found > 0 && ret)
        *ret = match;
    return found;
}

int regex_test(const char *pattern, unsigned flags, enum regex_anchor anchor, const char *subject, struct err *err)
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct regex *regex;
    if (regex_compile(arena, pattern, flags, &regex, err) < 0)
        return -1;
    return regex_find(regex, anchor, subject, strlen(subject), NULL, err);
}

struct value *regex_group(struct arena *arena, const struct regex_match *match, size_t group)
{
    const struct regex_span *span = &match->groups[group];
    if (span->matched)
        return value_string_n(arena, match->subject + span->start, span->end - span->start);
    return value_null();
}

/* Reads the reference that follows a backslash, if it is one. `*group` stays negative otherwise. */
static int read_reference(const struct regex *regex, const char **text, int64_t *group, struct err *err)
{
    const char *start = *text;
    size_t digits = strspn(start, DECIMAL_DIGITS);
    if (*start == 'g') {
        const char *end = start[1] == '<' ? strchr(start, '>') : NULL;
        if (!end)
            return err_set(err, "missing < or > around a group's name");
        const char *name = arena_copy(regex->arena, start + 2, (size_t)(end - start - 2));
        if (!text_to_int(name, 10, group))
            *group = pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)name);
        if (*group < 0)
            return err_set(err, "unknown group name '%s'", name);
        *text = end + 1;
    } else if (digits > 0 && *start != '0' && strspn(start, OCTAL_DIGITS) < 3) {
        *group = digits > 1 ? (start[0] - '0') * 10 + start[1] - '0' : start[0] - '0';
        *text += digits > 1 ? 2 : 1;
    }
    if (*group > (int64_t)regex->group_count)
        return err_set(err, "invalid group reference %lld", (long long)*group);
    return 0;
}

static int read_escape(const struct regex *regex, const char **text, struct buf *out, struct err *err)
{
    static const char letters[] = "abfnrtv\\", meanings[] = "\a\b\f\n\r\t\v\\";
    const char *start = *text;
    const char *known = *start ? strchr(letters, *start) : NULL;
    if (known) {
        buf_add_char(out, meanings[known - letters]);
        ++*text;
    } else if (*start >= '0' && *start <= '7') {
        uint32_t code = 0;
        while (*text < start + 3 && **text >= '0' && **text <= '7')
            code = code * 8 + (uint32_t)(*(*text)++ - '0');
        if (code > 0xFF)
            return err_set(err, "octal escape value \\%.3s outside of range 0-0o377", start);
        if (regex->flags & REGEX_BYTES)
            buf_add_char(out, (char)code);
        else
            utf8_add(out, code);
    } else if (!*start || regex_is_escape_letter(*start)) {
        return err_set(err, "bad escape \\%.1s", start);
    } else {
        buf_add_char(out, '\\');
    }
    return 0;
}

/* Gives a list of strings and group numbers. */
static int parse_replacement(struct arena *arena, const struct regex *regex, const char *text, struct value **ret,
                             struct err *err)
{
    struct value *parts = list_new(arena);
    struct buf literal = { .arena = arena };
    while (*text) {
        if (*text++ != '\\') {
            buf_add_char(&literal, text[-1]);
            continue;
        }
        int64_t group = -1;
        if (read_reference(regex, &text, &group, err) < 0 ||
            (group < 0 && read_escape(regex, &text, &literal, err) < 0))
            return err_note(err, "the replacement for '%s'", regex->pattern);
        if (group >= 0) {
            list_add(parts, buf_value(&literal));
            list_add(parts, value_int(arena, group));
            literal = (struct buf){ .arena = arena };
        }
    }
    list_add(parts, buf_value(&literal));
    *ret = parts;
    return 0;
}

int regex_replace(struct buf *out, struct regex *regex, const char *replacement, const char *subject, size_t length,
                  size_t count, size_t *replaced, struct err *err)
{
    struct value *parts;
    if (parse_replacement(out->arena, regex, replacement, &parts, err) < 0)
        return -1;
    struct regex_match match = regex_scan(regex, subject, length);
    size_t copied = 0;
    size_t done = 0;
    int found = 0;
    for (; (count == 0 || done < count) && (found = regex_next(&match, err)) > 0; done++) {
        buf_add(out, subject + copied, match.groups[0].start - copied);
        LIST_EACH (part, parts) {
            const struct regex_span *span = NULL;
            if (part->type == V_INT)
                span = &match.groups[part->integer];
            if (span)
                buf_add(out, subject + span->start, span->end - span->start);
            else
                buf_add(out, part->text, part->length);
        }
        copied = match.groups[0].end;
    }
    if (found < 0)
        return -1;
    buf_add(out, subject + copied, length - copied);
    if (replaced)
        *replaced = done;
    return 0;
}

const char *regex_escape(struct arena *arena, const char *text)
{
    struct buf out = { .arena = arena };
    for (; *text; text++) {
        if (strchr("()[]{}?*+-|^$\\.&~#" TEXT_WHITESPACE, *text))
            buf_add_char(&out, '\\');
        buf_add_char(&out, *text);
    }
    return buf_text(&out);
}
