/* Padding, signs and digits for text, integers and floats under a format specification. */
#include "states/tree/jinja/python/format_spec.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"

#define PRECISION_MAX 1000
#define USUAL_PRECISION 6

int64_t format_read_number(const char **text)
{
    int64_t number = 0;
    for (; isdigit((unsigned char)**text); ++*text)
        number = number > INT32_MAX ? number : number * 10 + **text - '0';
    return number;
}

/* `head` is a sign and a prefix, after which '=' pads. */
static bool add_aligned(struct jinja *jinja, struct buf *out, const char *head, const struct value *body, char align,
                        const struct format_spec *spec)
{
    if (!jinja_afford(jinja, out->length + body->length + (uint64_t)spec->width, 1))
        return false;
    int64_t missing = spec->width - (int64_t)(strlen(head) + str_length(body));
    int64_t before = missing;
    if (align == '<')
        before = 0;
    else if (align == '^')
        before = missing / 2;
    const char *fill = *spec->fill ? spec->fill : " ";
    buf_add_text(out, align == '=' ? head : "");
    for (int64_t done = 0; done < before; done++)
        buf_add_text(out, fill);
    buf_add_text(out, align == '=' ? "" : head);
    buf_add(out, body->text, body->length);
    for (int64_t done = before < 0 ? 0 : before; done < missing; done++)
        buf_add_text(out, fill);
    return true;
}

bool format_text(struct jinja *jinja, struct buf *out, const struct value *text, const struct format_spec *spec)
{
    if (spec->precision >= 0)
        text = str_part(jinja->arena, text, 0, str_offset(text, (size_t)spec->precision));
    return add_aligned(jinja, out, "", text, spec->align ? spec->align : '<', spec);
}

/* The first `count` bytes of `text` are the digits to group. Zeros that pad are grouped with them. */
static bool add_number(struct jinja *jinja, struct buf *out, const char *head, const char *text, size_t count,
                       const struct format_spec *spec)
{
    size_t group = spec->type && strchr("boxX", spec->type) ? 4 : 3;
    size_t zeros = 0;
    if (!jinja_afford(jinja, (uint64_t)spec->width, 1))
        return false;
    if (spec->grouping && count > 0 && spec->align == '=' && *spec->fill == '0') {
        for (size_t others = strlen(head) + strlen(text);
             others + zeros + (count + zeros - 1) / group < (size_t)spec->width;)
            zeros++;
    }
    struct buf body = { .arena = jinja->arena };
    for (size_t index = 0; index < zeros + count; index++) {
        if (spec->grouping && index > 0 && (zeros + count - index) % group == 0)
            buf_add_char(&body, spec->grouping);
        buf_add_char(&body, index < zeros ? '0' : text[index - zeros]);
    }
    buf_add_text(&body, text + count);
    return add_aligned(jinja, out, head, buf_value(&body), spec->align ? spec->align : '>', spec);
}

static const char *sign_of(bool is_negative, const struct format_spec *spec)
{
    if (is_negative)
        return "-";
    if (spec->sign == '+')
        return "+";
    if (spec->sign == ' ')
        return " ";
    return "";
}

static bool check_precision(struct jinja *jinja, const struct format_spec *spec)
{
    return spec->precision <= PRECISION_MAX || jinja_fail(jinja, "the precision is above %d", PRECISION_MAX);
}

bool format_integer(struct jinja *jinja, struct buf *out, int64_t integer, const struct format_spec *spec)
{
    struct buf digits = { .arena = jinja->arena };
    if (spec->type == 'c') {
        if (integer < 0 || integer > 0x10FFFF)
            return jinja_fail(jinja, "%%c arg not in range(0x110000)");
        utf8_add(&digits, (uint32_t)integer);
        return add_aligned(jinja, out, "", buf_value(&digits), spec->align ? spec->align : '>', spec);
    }
    if (!check_precision(jinja, spec))
        return false;
    unsigned base = 10;
    if (spec->type == 'b')
        base = 2;
    else if (spec->type == 'o')
        base = 8;
    else if (tolower(spec->type) == 'x')
        base = 16;
    uint64_t magnitude = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    char room[65] = "";
    char *start = room + sizeof room - 1;
    do {
        *--start = (spec->type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[magnitude % base];
    } while ((magnitude /= base) > 0);
    if (spec->precision > (int64_t)strlen(start))
        buf_add_repeated(&digits, '0', (size_t)spec->precision - strlen(start));
    buf_add_text(&digits, start);
    const char *head = sign_of(integer < 0, spec);
    if (spec->alternate && base != 10)
        head = arena_printf(jinja->arena, "%s0%c", head, spec->type);
    return add_number(jinja, out, head, digits.data, digits.length, spec);
}

/* Without a type, a float keeps a digit after its point, and takes an exponent one digit sooner than with 'g'. */
static const char *general_text(struct arena *arena, double real, int precision)
{
    const char *text = arena_printf(arena, "%.*g", precision, real);
    if (strpbrk(text, ".e"))
        return text;
    if ((int)strlen(text) < precision)
        return arena_printf(arena, "%s.0", text);
    char *scientific = arena_printf(arena, "%.*e", precision - 1, real);
    char *exponent = strchr(scientific, 'e');
    int length = (int)(exponent - scientific);
    while (length > 1 && strchr("0.", scientific[length - 1]))
        length--;
    return arena_printf(arena, "%.*s%s", length, scientific, exponent);
}

/* Of a number that is not negative. */
static const char *real_text(struct arena *arena, double real, const struct format_spec *spec)
{
    int precision = spec->precision < 0 ? USUAL_PRECISION : (int)spec->precision;
    bool keeps_point = spec->alternate;
    if (!isfinite(real) || (!spec->type && spec->precision < 0))
        return value_repr(arena, value_float(arena, real));
    switch (tolower(spec->type)) {
    case 0:
        return general_text(arena, real, precision ? precision : 1);
    case 'e':
        return arena_printf(arena, keeps_point ? "%#.*e" : "%.*e", precision, real);
    case 'f':
    case '%':
        return arena_printf(arena, keeps_point ? "%#.*f" : "%.*f", precision, real);
    default:
        return arena_printf(arena, keeps_point ? "%#.*g" : "%.*g", precision, real);
    }
}

bool format_real(struct jinja *jinja, struct buf *out, double real, const struct format_spec *spec)
{
    if (!check_precision(jinja, spec))
        return false;
    bool is_percent = spec->type == '%';
    double magnitude = fabs(is_percent ? real * 100 : real);
    char *text = arena_printf(jinja->arena, "%s%s", real_text(jinja->arena, magnitude, spec), is_percent ? "%" : "");
    for (char *letter = text; isupper((unsigned char)spec->type) && *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    return add_number(jinja, out, sign_of(signbit(real) && !isnan(real), spec), text, strspn(text, "0123456789"), spec);
}

struct value *format_repr(struct jinja *jinja, const struct value *value, bool ascii_only)
{
    if (!jinja_weigh(jinja, value))
        return NULL;
    struct value *text = value_string(jinja->arena, value_repr(jinja->arena, value));
    struct buf out = { .arena = jinja->arena };
    for (size_t offset = 0; ascii_only && offset < text->length;) {
        uint32_t character = str_next(text, &offset);
        if (character < 0x80)
            buf_add_char(&out, (char)character);
        else if (character <= 0xFF)
            buf_printf(&out, "\\x%02" PRIx32, character);
        else
            buf_printf(&out, character <= 0xFFFF ? "\\u%04" PRIx32 : "\\U%08" PRIx32, character);
    }
    return ascii_only ? buf_value(&out) : text;
}
