/* Jinja's filters for text. */
#include "common/base/text.h"
#include "common/text/wrap.h"
#include "states/tree/jinja/filters/filters.h"

static struct value *filter_string(struct jinja *jinja, struct value **arg, int variant)
{
    return arg[0];
}

static struct value *filter_recase(struct jinja *jinja, struct value **arg, int wanted)
{
    struct value *text = str_recase(jinja->arena, arg[0], wanted);
    if (wanted == CASE_HEADLINE)
        text->flavor = FLAVOR_PLAIN;
    return text;
}

static struct value *filter_trim(struct jinja *jinja, struct value **arg, int variant)
{
    return str_strip(jinja->arena, arg[0], arg[1], SIDE_BOTH);
}

static struct value *filter_center(struct jinja *jinja, struct value **arg, int variant)
{
    int64_t width = arg[1]->integer;
    if (width < 0 || jinja_afford(jinja, (uint64_t)width, 1))
        return str_pad(jinja->arena, arg[0], width, " ", SIDE_BOTH);
    return NULL;
}

static struct value *filter_replace(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *text = arg[0];
    struct value *old = arg[1];
    struct value *replacement = arg[2];
    if (!jinja->autoescape && text->flavor == FLAVOR_MARKUP)
        text = str_with_flavor(jinja->arena, text, FLAVOR_PLAIN);
    else if (jinja->autoescape && (old->flavor == FLAVOR_MARKUP || replacement->flavor == FLAVOR_MARKUP))
        text = jinja_escape(jinja, text);
    return jinja_replace(jinja, text, old, replacement, value_is_none(arg[3]) ? -1 : arg[3]->integer);
}

static struct value *filter_format(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *positional = arg[1];
    struct value *keywords = arg[2];
    if (positional->length > 0 && keywords->length > 0)
        return jinja_fail(jinja, "format(): can't handle positional and keyword arguments at the same time");
    return jinja_format_percent(jinja, arg[0], keywords->length > 0 ? keywords : positional);
}

static struct value *filter_indent(struct jinja *jinja, struct value **arg, int variant)
{
    struct arena *arena = jinja->arena;
    struct value *indent = arg[1];
    bool indents_first = arg[2]->boolean;
    bool indents_blank = arg[3]->boolean;
    if (!value_text(indent) && !(indent = jinja_arithmetic(jinja, OP_MULTIPLY, value_string(arena, " "), indent)))
        return NULL;
    struct buf ended = { .arena = arena };
    struct buf out = { .arena = arena };
    buf_add(&ended, arg[0]->text, arg[0]->length);
    buf_add_char(&ended, '\n');
    const struct value *lines = str_lines(arena, buf_value(&ended), false);
    if (!jinja_afford(jinja, lines->length, indent->length))
        return NULL;
    LIST_EACH (line, lines) {
        buf_add_text(&out, line_index > 0 ? "\n" : "");
        bool indents_later = indents_blank || line->length > 0;
        if (line_index == 0 ? indents_first : indents_later)
            buf_add(&out, indent->text, indent->length);
        buf_add(&out, line->text, line->length);
    }
    return str_like(arg[0], &out);
}

static struct value *filter_truncate(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *text = arg[0];
    struct value *ending = arg[3];
    int64_t wanted = arg[1]->integer;
    int64_t leeway = value_is_none(arg[4]) ? 5 : arg[4]->integer;
    int64_t length = jinja_length(jinja, text);
    int64_t ending_length = (int64_t)str_length(ending);
    if (length < 0)
        return NULL;
    if (wanted < ending_length || leeway < 0)
        return jinja_fail(jinja, "truncate(): the length must cover the ending, and the leeway cannot be negative");
    if (length - leeway <= wanted)
        return text;
    if (text->type != V_STRING)
        return jinja_fail(jinja, "truncate(): 's' must be str, not %s", value_type_name(text));
    size_t end = str_offset(text, (size_t)(wanted - ending_length));
    const char *space = NULL;
    if (!arg[2]->boolean)
        space = memrchr(text->text, ' ', end);
    return jinja_arithmetic(jinja, OP_ADD, str_part(jinja->arena, text, 0, space ? (size_t)(space - text->text) : end),
                            ending);
}

static struct value *filter_wordwrap(struct jinja *jinja, struct value **arg, int variant)
{
    struct arena *arena = jinja->arena;
    if (arg[1]->integer <= 0)
        return jinja_fail(jinja, "wordwrap(): the width must be above 0");
    struct wrapping wrapping = { (size_t)arg[1]->integer, !arg[2]->boolean, !arg[4]->boolean };
    struct value *paragraphs = str_lines(arena, arg[0], false);
    struct value *lines = list_new(arena);
    LIST_EACH (paragraph, paragraphs) {
        const struct value *wrapped = text_wrap_as(arena, paragraph->text, &wrapping);
        list_extend(lines, wrapped);
        if (wrapped->length == 0)
            list_add_string(lines, "");
    }
    return jinja_join(jinja, value_is_none(arg[3]) ? value_string(arena, jinja->syntax.newline) : arg[3], lines);
}

static struct value *filter_wordcount(struct jinja *jinja, struct value **arg, int variant)
{
    int64_t count = 0;
    bool in_word = false;
    for (size_t offset = 0; offset < arg[0]->length;) {
        bool is_word = character_is_word(str_next(arg[0], &offset));
        count += is_word && !in_word;
        in_word = is_word;
    }
    return value_int(jinja->arena, count);
}

static struct value *filter_pprint(struct jinja *jinja, struct value **arg, int variant)
{
    return jinja_pretty(jinja, arg[0]);
}

static struct value *filter_default(struct jinja *jinja, struct value **arg, int variant)
{
    bool is_lacking = is_undefined(arg[0]) || (arg[2]->boolean && jinja_truth(jinja, arg[0]) == 0);
    return is_lacking ? arg[1] : arg[0];
}

static struct value *filter_attr(struct jinja *jinja, struct value **arg, int variant)
{
    return jinja_python_attribute(jinja, arg[0], arg[1]);
}

static const struct builtin text_filters[] = {
    BUILTIN("default", filter_default, "value: any, default_value: any='', boolean: flag=False"),
    BUILTIN("d", filter_default, "value: any, default_value: any='', boolean: flag=False"),
    BUILTIN("attr", filter_attr, "obj, name: str"),
    BUILTIN("string", filter_string, "value: text"),
    VARIANT("lower", filter_recase, CASE_LOWER, "s: text"),
    VARIANT("upper", filter_recase, CASE_UPPER, "s: text"),
    VARIANT("capitalize", filter_recase, CASE_CAPITALIZED, "s: text"),
    VARIANT("title", filter_recase, CASE_HEADLINE, "s: text"),
    BUILTIN("trim", filter_trim, "value: text, chars: str=None"),
    BUILTIN("center", filter_center, "value: text, width: int=80"),
    BUILTIN("replace", filter_replace, "s: text, old: text, new: text, count: int=None"),
    BUILTIN("format", filter_format, "value: text, *args, **kwargs"),
    BUILTIN("indent", filter_indent, "s: str, width=4, first: flag=False, blank: flag=False"),
    BUILTIN("truncate", filter_truncate, "s, length: int=255, killwords: flag=False, end: str='...', leeway: int=None"),
    BUILTIN("wordwrap", filter_wordwrap,
            "s: str, width: int=79, break_long_words: flag=True, wrapstring: str=None, break_on_hyphens: flag=True"),
    BUILTIN("wordcount", filter_wordcount, "s: text"),
    BUILTIN("pprint", filter_pprint, "value: any"),
};
REGISTER_FILTERS(text_filters);
