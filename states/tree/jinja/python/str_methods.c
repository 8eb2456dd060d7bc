/* The methods of str and bytes. */
#include <strings.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/text/encoding.h"
#include "states/tree/jinja/python/object.h"

static struct value *method_recase(struct jinja *jinja, struct value **arg, int wanted)
{
    return str_recase(jinja->arena, arg[0], wanted);
}

static struct value *method_strip(struct jinja *jinja, struct value **arg, int side)
{
    return str_strip(jinja->arena, arg[0], arg[1], side);
}

static struct value *method_split(struct jinja *jinja, struct value **arg, int side)
{
    if (value_is_text(arg[1], ""))
        return jinja_fail(jinja, "empty separator");
    size_t parts = 0;
    if (value_text(arg[1]) && arg[2]->integer < 0)
        parts = str_count(arg[0], arg[1], 0, arg[0]->length);
    if (!jinja_afford(jinja, parts, sizeof(struct value *)))
        return NULL;
    return str_split(jinja->arena, arg[0], arg[1], arg[2]->integer, side);
}

static struct value *method_splitlines(struct jinja *jinja, struct value **arg, int variant)
{
    return str_lines(jinja->arena, arg[0], arg[1]->boolean);
}

static struct value *method_partition(struct jinja *jinja, struct value **arg, int side)
{
    const struct value *self = arg[0];
    const struct value *separator = arg[1];
    if (separator->length == 0)
        return jinja_fail(jinja, "empty separator");
    int64_t found = str_find(self, separator, 0, self->length, side);
    size_t start = 0;
    if (found >= 0)
        start = (size_t)found;
    else if (side == SIDE_LEFT)
        start = self->length;
    size_t end = found >= 0 ? start + separator->length : start;
    /* A plain string gives back the separator itself, which may be markup. */
    struct value *middle =
        found >= 0 && self->flavor != FLAVOR_MARKUP ? arg[1] : str_part(jinja->arena, self, start, end);
    struct value *parts = tuple_of_two(jinja->arena, str_part(jinja->arena, self, 0, start), middle);
    list_add(parts, str_part(jinja->arena, self, end, self->length));
    return parts;
}

struct value *jinja_join(struct jinja *jinja, const struct value *separator, const struct value *texts)
{
    struct buf out = { .arena = jinja->arena };
    LIST_EACH (item, texts) {
        const struct value *text = item;
        if (separator->flavor == FLAVOR_MARKUP)
            text = jinja_escape(jinja, item);
        if (!text || !jinja_defined(jinja, item))
            return NULL;
        if (text->type != separator->type)
            return jinja_fail(jinja, "sequence item %zu: expected str instance, %s found", item_index,
                              value_type_name(text));
        if (!jinja_afford(jinja, out.length + text->length, 1) || !jinja_weigh(jinja, text))
            return NULL;
        buf_add(&out, separator->text, item_index > 0 ? separator->length : 0);
        buf_add(&out, text->text, text->length);
    }
    return str_like(separator, &out);
}

static struct value *method_join(struct jinja *jinja, struct value **arg, int variant)
{
    return jinja_join(jinja, arg[0], arg[1]);
}

struct value *jinja_replace(struct jinja *jinja, const struct value *text, const struct value *old,
                            struct value *replacement, int64_t limit)
{
    if (text->flavor == FLAVOR_MARKUP && !(replacement = jinja_escape(jinja, replacement)))
        return NULL;
    if (replacement->length > old->length) {
        uint64_t count = str_count(text, old, 0, text->length);
        if (!jinja_afford(jinja, limit >= 0 && (uint64_t)limit < count ? (uint64_t)limit : count, replacement->length))
            return NULL;
    }
    return str_replace(jinja->arena, text, old, replacement, limit);
}

static struct value *method_replace(struct jinja *jinja, struct value **arg, int variant)
{
    return jinja_replace(jinja, arg[0], arg[1], arg[2], arg[3]->integer);
}

/* The bytes between the optional positions `start` and `end`. A start past the text gives a start past the end. */
struct stretch {
    size_t start, end;
};

static struct stretch stretch_of(const struct value *self, const struct value *start, const struct value *end)
{
    if (value_is_none(start) && value_is_none(end))
        return (struct stretch){ 0, self->length };
    int64_t length = (int64_t)str_length(self);
    int64_t from = 0;
    int64_t to = length;
    value_integer(start, &from);
    value_integer(end, &to);
    if (from < -length)
        from = 0;
    else if (from < 0)
        from += length;
    if (to < -length)
        to = 0;
    else if (to < 0)
        to += length;
    return (struct stretch){ str_offset(self, (size_t)from) + (from > length), str_offset(self, (size_t)to) };
}

/* With a side, for index() and rindex(). */
#define MUST_FIND 4

static struct value *method_find(struct jinja *jinja, struct value **arg, int variant)
{
    struct stretch stretch = stretch_of(arg[0], arg[2], arg[3]);
    int64_t found = str_find(arg[0], arg[1], stretch.start, stretch.end, variant & SIDE_BOTH);
    if (found < 0 && (variant & MUST_FIND))
        return jinja_fail(jinja, "substring not found");
    return value_int(jinja->arena, found < 0 ? -1 : (int64_t)str_position(arg[0], (size_t)found));
}

static struct value *method_count(struct jinja *jinja, struct value **arg, int variant)
{
    struct stretch stretch = stretch_of(arg[0], arg[2], arg[3]);
    return value_int(jinja->arena, (int64_t)str_count(arg[0], arg[1], stretch.start, stretch.end));
}

static bool has_affix(const struct value *self, struct stretch stretch, const struct value *affix, enum str_side side)
{
    return stretch.start + affix->length <= stretch.end &&
           memcmp(self->text + (side == SIDE_LEFT ? stretch.start : stretch.end - affix->length), affix->text,
                  affix->length) == 0;
}

static struct value *method_has_affix(struct jinja *jinja, struct value **arg, int side)
{
    bool is_tuple = arg[1]->flavor == FLAVOR_TUPLE;
    for (size_t index = 0; index < (is_tuple ? arg[1]->length : 1); index++) {
        const struct value *affix = is_tuple ? arg[1]->items[index] : arg[1];
        if (!value_text(affix))
            return jinja_fail(jinja, "%s first arg must be str or a tuple of str, not %s",
                              side == SIDE_LEFT ? "startswith" : "endswith", value_type_name(affix));
        if (has_affix(arg[0], stretch_of(arg[0], arg[2], arg[3]), affix, side))
            return value_bool(true);
    }
    return value_bool(false);
}

static struct value *method_remove_affix(struct jinja *jinja, struct value **arg, int side)
{
    struct value *self = arg[0];
    struct value *affix = arg[1];
    if (!has_affix(self, (struct stretch){ 0, self->length }, affix, side))
        return self;
    size_t start = side == SIDE_LEFT ? affix->length : 0;
    return str_part(jinja->arena, self, start, start + self->length - affix->length);
}

static struct value *method_pad(struct jinja *jinja, struct value **arg, int side)
{
    int64_t width = arg[1]->integer;
    if (str_length(arg[2]) != 1)
        return jinja_fail(jinja, "The fill character must be exactly one character long");
    if (width > 0 && !jinja_afford(jinja, (uint64_t)width, arg[2]->length))
        return NULL;
    return str_pad(jinja->arena, arg[0], width, arg[2]->text, side);
}

static struct value *method_zfill(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *self = arg[0];
    int64_t length = (int64_t)str_length(self);
    int64_t missing = arg[1]->integer > length ? arg[1]->integer - length : 0;
    size_t sign = *self->text == '-' || *self->text == '+';
    struct buf out = { .arena = jinja->arena };
    if (!jinja_afford(jinja, (uint64_t)missing, 1))
        return NULL;
    buf_add(&out, self->text, sign);
    buf_add_repeated(&out, '0', (size_t)missing);
    buf_add(&out, self->text + sign, self->length - sign);
    return str_like(self, &out);
}

static struct value *method_expandtabs(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *self = arg[0];
    uint64_t size = arg[1]->integer > 0 ? (uint64_t)arg[1]->integer : 0;
    uint64_t column = 0;
    struct buf out = { .arena = jinja->arena };
    for (size_t start = 0, end = 0; end < self->length; start = end) {
        uint32_t character = str_next(self, &end);
        uint64_t width = 1;
        if (character == '\t')
            width = size ? size - column % size : 0;
        if (!jinja_afford(jinja, out.length + width, 1))
            return NULL;
        if (character == '\t')
            buf_add_repeated(&out, ' ', (size_t)width);
        else
            buf_add(&out, self->text + start, end - start);
        column = character == '\n' || character == '\r' ? 0 : column + width;
    }
    return str_like(self, &out);
}

static struct value *method_format(struct jinja *jinja, struct value **arg, int variant)
{
    return jinja_format_braces(jinja, arg[0], &(struct arguments){ arg[1], arg[2] });
}

static struct value *method_format_map(struct jinja *jinja, struct value **arg, int variant)
{
    return jinja_format_braces(jinja, arg[0], &(struct arguments){ NULL, arg[1] });
}

enum character_class {
    ALL_LETTERS,
    ALL_DIGITS,
    ALL_ALPHANUMERIC,
    ALL_SPACE,
    ALL_WORD,
    ALL_ASCII,
    ALL_PRINTABLE,
};

static bool is_of_class(uint32_t character, enum character_class wanted)
{
    switch (wanted) {
    case ALL_LETTERS:
        return character_is_letter(character);
    case ALL_DIGITS:
        return character_is_digit(character);
    case ALL_ALPHANUMERIC:
        return character_is_word(character) && character != '_';
    case ALL_SPACE:
        return character_is_space(character);
    case ALL_WORD:
        return character_is_word(character);
    case ALL_ASCII:
        return character < 0x80;
    default:
        return character == ' ' ||
               (character > ' ' && (character < 0x7F || character > 0x9F) && !character_is_space(character));
    }
}

static struct value *method_is_all(struct jinja *jinja, struct value **arg, int wanted)
{
    const struct value *self = arg[0];
    bool holds = self->length > 0 || wanted == ALL_ASCII || wanted == ALL_PRINTABLE;
    for (size_t offset = 0; holds && offset < self->length;)
        holds = is_of_class(str_next(self, &offset), wanted);
    return value_bool(holds && !(wanted == ALL_WORD && character_is_digit((unsigned char)*self->text)));
}

static struct value *method_has_case(struct jinja *jinja, struct value **arg, int wanted)
{
    return value_bool(str_has_case(arg[0], wanted));
}

static struct value *method_maketrans(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *table = dict_new(jinja->arena);
    struct value *from = arg[1];
    struct value *to = arg[2];
    struct value *dropped = arg[3];
    if (str_length(from) != str_length(to))
        return jinja_fail(jinja, "the first two maketrans arguments must have equal length");
    for (size_t source = 0, target = 0; source < from->length;)
        dict_put(table, value_int(jinja->arena, str_next(from, &source)),
                 value_int(jinja->arena, str_next(to, &target)));
    for (size_t offset = 0; offset < dropped->length;)
        dict_put(table, value_int(jinja->arena, str_next(dropped, &offset)), value_null());
    return table;
}

static struct value *method_translate(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf out = { .arena = jinja->arena };
    for (size_t offset = 0; offset < arg[0]->length;) {
        struct value code = { .type = V_INT, .integer = str_next(arg[0], &offset) };
        const struct value *found = dict_lookup(arg[1], &code);
        if (value_text(found))
            buf_add(&out, found->text, found->length);
        else if (!found || (found->type == V_INT && found->integer >= 0 && found->integer <= 0x10FFFF))
            utf8_add(&out, (uint32_t)(found ? found : &code)->integer);
        if (!jinja_afford(jinja, out.length, 1))
            return NULL;
    }
    return str_like(arg[0], &out);
}

static bool is_utf8(const struct value *encoding)
{
    return strcasecmp(encoding->text, "utf-8") == 0 || strcasecmp(encoding->text, "utf8") == 0;
}

/* `type` is that of the result. */
static struct value *method_recode(struct jinja *jinja, struct value **arg, int type)
{
    struct value *result = arg[0];
    if (!is_utf8(arg[1]) || !utf8_valid(result->text, result->length)) {
        if ((type == V_BYTES ? encoding_encode : encoding_decode)(jinja->arena, arg[1]->text, arg[0], &result,
                                                                  &jinja->cause) < 0)
            return jinja_fail_on_cause(jinja);
    }
    return (type == V_BYTES ? value_bytes(jinja->arena, result->text, result->length)
                            : value_string_n(jinja->arena, result->text, result->length));
}

static struct value *method_hex(struct jinja *jinja, struct value **arg, int variant)
{
    return value_string(jinja->arena, text_hex(jinja->arena, arg[0]->text, arg[0]->length));
}

#define SEARCH "self, sub: str, start: int=None, end: int=None"
#define AFFIX "self, affix, start: int=None, end: int=None"
#define PAD "self, width: int, fillchar: str=' '"
#define RECODE "self, encoding: str='utf-8', errors: str='strict'"

const struct builtin str_methods[] = {
    VARIANT("split", method_split, SIDE_LEFT, "self, sep: str=None, maxsplit: int=-1"),
    VARIANT("rsplit", method_split, SIDE_RIGHT, "self, sep: str=None, maxsplit: int=-1"),
    BUILTIN("splitlines", method_splitlines, "self, keepends: flag=False"),
    VARIANT("strip", method_strip, SIDE_BOTH, "self, chars: str=None"),
    VARIANT("lstrip", method_strip, SIDE_LEFT, "self, chars: str=None"),
    VARIANT("rstrip", method_strip, SIDE_RIGHT, "self, chars: str=None"),
    BUILTIN("format", method_format, "self, *args, **kwargs"),
    BUILTIN("format_map", method_format_map, "self, mapping: dict"),
    VARIANT("startswith", method_has_affix, SIDE_LEFT, AFFIX),
    VARIANT("endswith", method_has_affix, SIDE_RIGHT, AFFIX),
    VARIANT("removeprefix", method_remove_affix, SIDE_LEFT, "self, prefix: str"),
    VARIANT("removesuffix", method_remove_affix, SIDE_RIGHT, "self, suffix: str"),
    BUILTIN("join", method_join, "self, iterable: list"),
    BUILTIN("replace", method_replace, "self, old: str, new: str, count: int=-1"),
    VARIANT("partition", method_partition, SIDE_LEFT, "self, sep: str"),
    VARIANT("rpartition", method_partition, SIDE_RIGHT, "self, sep: str"),
    VARIANT("lower", method_recase, CASE_LOWER, "self"),
    VARIANT("upper", method_recase, CASE_UPPER, "self"),
    VARIANT("casefold", method_recase, CASE_FOLDED, "self"),
    VARIANT("swapcase", method_recase, CASE_SWAPPED, "self"),
    VARIANT("capitalize", method_recase, CASE_CAPITALIZED, "self"),
    VARIANT("title", method_recase, CASE_TITLE, "self"),
    VARIANT("find", method_find, SIDE_LEFT, SEARCH),
    VARIANT("rfind", method_find, SIDE_RIGHT, SEARCH),
    VARIANT("index", method_find, SIDE_LEFT | MUST_FIND, SEARCH),
    VARIANT("rindex", method_find, SIDE_RIGHT | MUST_FIND, SEARCH),
    BUILTIN("count", method_count, SEARCH),
    VARIANT("ljust", method_pad, SIDE_RIGHT, PAD),
    VARIANT("rjust", method_pad, SIDE_LEFT, PAD),
    VARIANT("center", method_pad, SIDE_BOTH, PAD),
    BUILTIN("zfill", method_zfill, "self, width: int"),
    BUILTIN("expandtabs", method_expandtabs, "self, tabsize: int=8"),
    VARIANT("isalpha", method_is_all, ALL_LETTERS, "self"),
    VARIANT("isdigit", method_is_all, ALL_DIGITS, "self"),
    VARIANT("isdecimal", method_is_all, ALL_DIGITS, "self"),
    VARIANT("isnumeric", method_is_all, ALL_DIGITS, "self"),
    VARIANT("isalnum", method_is_all, ALL_ALPHANUMERIC, "self"),
    VARIANT("isspace", method_is_all, ALL_SPACE, "self"),
    VARIANT("isidentifier", method_is_all, ALL_WORD, "self"),
    VARIANT("isascii", method_is_all, ALL_ASCII, "self"),
    VARIANT("isprintable", method_is_all, ALL_PRINTABLE, "self"),
    VARIANT("islower", method_has_case, CASE_LOWER, "self"),
    VARIANT("isupper", method_has_case, CASE_UPPER, "self"),
    VARIANT("istitle", method_has_case, CASE_TITLE, "self"),
    BUILTIN("maketrans", method_maketrans, "self, x: str, y: str, z: str=''"),
    BUILTIN("translate", method_translate, "self, table: dict"),
    VARIANT("encode", method_recode, V_BYTES, RECODE),
    { 0 },
};

/* Besides those above. */
const struct builtin bytes_methods[] = {
    VARIANT("decode", method_recode, V_STRING, RECODE),
    BUILTIN("hex", method_hex, "self"),
    { 0 },
};
