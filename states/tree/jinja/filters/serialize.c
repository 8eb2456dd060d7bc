/* Salt's filters between data and JSON, YAML or XML. */
#include <inttypes.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/codec/json.h"
#include "common/codec/yaml.h"
#include "states/tree/jinja/filters/filters.h"

#define INDENT_MAX 1000

static struct value *markup_of(const struct buf *out)
{
    struct value *text = buf_value(out);
    text->flavor = FLAVOR_MARKUP;
    return text;
}

static bool write_json(struct jinja *jinja, struct buf *out, const struct value *value, const struct value *indent,
                       struct json_format *format)
{
    int64_t width = value_text(indent) ? (int64_t)indent->length : 0;
    format->multiline = !value_is_none(indent);
    format->indent_text = value_text(indent);
    if (format->multiline && ((!format->indent_text && !value_integer(indent, &width)) || width > INDENT_MAX))
        return jinja_fail(jinja, "the indent must be a string, or a number up to %d", INDENT_MAX);
    format->indent = !format->indent_text && width > 0 ? (int)width : 0;
    return json_encode(out, value, format, &jinja->cause) == 0 || jinja_fail_on_cause(jinja);
}

static struct value *filter_json(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf out = { .arena = jinja->arena };
    struct json_format format = { .sort_keys = arg[1]->boolean };
    if (!write_json(jinja, &out, arg[0], arg[2], &format))
        return NULL;
    return markup_of(&out);
}

static struct value *filter_tojson(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf json = { .arena = jinja->arena };
    struct buf out = { .arena = jinja->arena };
    struct json_format format = {
        .sort_keys = arg[2]->boolean,
        .ascii_only = arg[3]->boolean,
        .item_separator = value_text(list_at(arg[4], 0)),
        .key_separator = value_text(list_at(arg[4], 1)),
    };
    if (!write_json(jinja, &json, arg[0], arg[1], &format))
        return NULL;
    for (const char *at = buf_text(&json); *at; at++) {
        if (strchr("<>&'", *at))
            buf_printf(&out, "\\u%04x", (unsigned)*at);
        else
            buf_add_char(&out, *at);
    }
    return buf_value(&out);
}

static struct value *filter_yaml(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf out = { .arena = jinja->arena };
    struct yaml_format format = { .sort_keys = true, .keep_ordered = true, .aliases = true };
    if (value_is_none(arg[1]))
        format.style = YAML_STYLE_MIXED;
    else if (value_truthy(arg[1]))
        format.style = YAML_STYLE_FLOW;
    else
        format.style = YAML_STYLE_BLOCK;
    if (yaml_encode(&out, arg[0], &format, &jinja->cause) < 0)
        return jinja_fail_on_cause(jinja);
    struct value *text = str_strip(jinja->arena, markup_of(&out), NULL, SIDE_BOTH);
    if (text_ends_with(text->text, "\n..."))
        return str_part(jinja->arena, text, 0, text->length - strlen("\n..."));
    return text;
}

static struct value *filter_sls_params(struct jinja *jinja, struct value **arg, int variant)
{
    struct value *params = list_new(jinja->arena);
    if (arg[0]->type != V_DICT)
        return jinja_fail(jinja, "dict_to_sls_yaml_params(): 'value' must be dict, not %s", value_type_name(arg[0]));
    DICT_EACH (pair, arg[0]) {
        list_add(params, dict_new(jinja->arena));
        dict_put(params->items[pair_index], pair->key, pair->value);
    }
    return filter_yaml(jinja, (struct value *[]){ params, arg[1] }, 0);
}

static struct value *filter_python(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *text = jinja_pretty(jinja, arg[0]);
    if (!text)
        return NULL;
    return str_with_flavor(jinja->arena, text, FLAVOR_MARKUP);
}

static struct value *filter_load_text(struct jinja *jinja, struct value **arg, int variant)
{
    if (jinja_module_source(arg[0]))
        return jinja_text(jinja, arg[0]);
    return arg[0];
}

static struct value *text_to_load(struct jinja *jinja, struct value *value, const char *format)
{
    if (jinja_module_source(value) || value_text(value))
        return value_text(value) ? value : jinja_text(jinja, value);
    return jinja_fail(jinja, "Unable to load %s from a %s", format, value_type_name(value));
}

/* The place of a fault in what an imported file rendered to is its own, unless tags have moved its lines. */
static struct value *fail_on_yaml(struct jinja *jinja, const struct source_text *source, const struct value *text,
                                  const struct yaml_problem *problem)
{
    struct buf out = { .arena = jinja->arena };
    buf_printf(&out, "Encountered error loading yaml: %s",
               problem->quotes_text ? jinja_conceal(jinja, problem->text) : problem->text);
    if (!source || !text_starts_with(source->text->text, text->text)) {
        buf_printf(&out, " (line %u, column %u of the text%s%s)", problem->line, problem->column,
                   source ? " rendered from " : "", source ? source->name : "");
        return jinja_report(jinja, "Jinja syntax error:", buf_text(&out));
    }
    struct template loaded = { .source = *source };
    struct frame frame;
    if (jinja_enter(jinja, &frame, "imported", &loaded)) {
        jinja->line = problem->line;
        jinja_report(jinja, "Jinja syntax error:", buf_text(&out));
        jinja_leave(jinja, &frame);
    }
    return NULL;
}

static struct value *filter_load_yaml(struct jinja *jinja, struct value **arg, int variant)
{
    const struct value *text = text_to_load(jinja, arg[0], "yaml");
    struct yaml_problem problem;
    if (!text)
        return NULL;
    struct value *data = yaml_try_decode(jinja->arena, text->text, text->length, &(struct yaml_reading){ 0 }, &problem);
    if (!data)
        return fail_on_yaml(jinja, jinja_module_source(arg[0]), text, &problem);
    /* Each alias becomes a copy, so that changing one place leaves the others alone. */
    if (!memchr(text->text, '&', text->length))
        return data;
    if (!jinja_weigh(jinja, data))
        return NULL;
    return value_copy(jinja->arena, data);
}

static struct value *filter_load_json(struct jinja *jinja, struct value **arg, int variant)
{
    const struct source_text *source = jinja_module_source(arg[0]);
    struct value *text = text_to_load(jinja, arg[0], "json");
    struct value *data = NULL;
    if (text && json_decode(jinja->arena, text->text, text->length, source ? source->name : "the text", &data,
                            &jinja->cause) < 0)
        return jinja_fail(jinja, "Unable to load json from %s", jinja->cause.text);
    return data;
}

static struct value *filter_yaml_dquote(struct jinja *jinja, struct value **arg, int variant)
{
    static const uint32_t named[] = { 0,    '\a', '\b', '\t', '\n', '\v',   '\f',  '\r',
                                      0x1B, '"',  '\\', 0x85, 0xA0, 0x2028, 0x2029 };
    static const char letters[] = "0abtnvfre\"\\N_LP";
    struct buf out = { .arena = jinja->arena };
    buf_add_char(&out, '"');
    for (size_t offset = 0; offset < arg[0]->length;) {
        uint32_t character = str_next(arg[0], &offset);
        size_t index = 0;
        while (index < ARRAY_LENGTH(named) && named[index] != character)
            index++;
        if (index < ARRAY_LENGTH(named))
            buf_printf(&out, "\\%c", letters[index]);
        else if (character >= ' ' && character <= '~')
            buf_add_char(&out, (char)character);
        else if (character <= 0xFF)
            buf_printf(&out, "\\x%02" PRIX32, character);
        else
            buf_printf(&out, character <= 0xFFFF ? "\\u%04" PRIX32 : "\\U%08" PRIX32, character);
    }
    buf_add_char(&out, '"');
    return buf_value(&out);
}

/* In single quotes, YAML folds one line break away, so each run of them gains one. */
static struct value *filter_yaml_squote(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf out = { .arena = jinja->arena };
    buf_add_char(&out, '\'');
    for (size_t index = 0; index < arg[0]->length; index++) {
        char character = arg[0]->text[index];
        if (character == '\'' || (character == '\n' && out.data[out.length - 1] != '\n'))
            buf_add_char(&out, character);
        buf_add_char(&out, character);
    }
    buf_add_char(&out, '\'');
    return buf_value(&out);
}

static struct value *filter_yaml_encode(struct jinja *jinja, struct value **arg, int variant)
{
    if (arg[0]->type == V_STRING)
        return filter_yaml_dquote(jinja, arg, 0);
    if (arg[0]->type > V_FLOAT)
        return jinja_fail(jinja, "yaml_encode() only works with YAML scalar data; failed for %s",
                          value_type_name(arg[0]));
    const struct value *text = filter_yaml(jinja, (struct value *[]){ arg[0], value_bool(true) }, 0);
    if (!text)
        return NULL;
    return str_with_flavor(jinja->arena, text, FLAVOR_PLAIN);
}

static bool is_container(const struct value *value)
{
    return value->type == V_DICT || is_plain_list(value);
}

static const char *xml_text(struct arena *arena, const struct value *value)
{
    const char *text = text_replace(arena, value_str(arena, value), "&", "&amp;");
    text = text_replace(arena, text_replace(arena, text, "<", "&lt;"), ">", "&gt;");
    return text_replace(arena, text, "\"", "&quot;");
}

/* A dict's scalars are the element's attributes and its other members are children. A list repeats the element. */
static void add_element(struct buf *out, const char *tag, const struct value *value, size_t depth)
{
    struct arena *arena = out->arena;
    LIST_EACH (item, value)
        add_element(out, tag, item, depth);
    if (value->type == V_LIST)
        return;
    buf_printf(out, "%*s<%s", (int)depth, "", tag);
    size_t children = 0;
    DICT_EACH (pair, value) {
        if (is_container(pair->value))
            children += pair->value->type == V_DICT || pair->value->length > 0;
        else
            buf_printf(out, " %s=\"%s\"", value_str(arena, pair->key), xml_text(arena, pair->value));
    }
    const char *text = value->type == V_DICT ? "" : xml_text(arena, value);
    if (children == 0 && !*text) {
        buf_add_text(out, "/>\n");
        return;
    }
    buf_printf(out, ">%s", children ? "\n" : text);
    DICT_EACH (pair, value) {
        if (is_container(pair->value))
            add_element(out, value_str(arena, pair->key), pair->value, depth + 1);
    }
    buf_printf(out, "%*s</%s>\n", children ? (int)depth : 0, "", tag);
}

static struct value *filter_xml(struct jinja *jinja, struct value **arg, int variant)
{
    const struct entry *root = dict_at(arg[0], dict_length(arg[0]) - 1);
    struct buf out = { .arena = jinja->arena };
    if (!root || root->value->type == V_LIST)
        return jinja_fail(jinja, "xml() takes a dict whose key names the one root element");
    buf_add_text(&out, "<?xml version=\"1.0\" ?>\n");
    add_element(&out, value_str(jinja->arena, root->key), root->value, 0);
    return markup_of(&out);
}

static const struct builtin serialize_filters[] = {
    BUILTIN("json", filter_json, "value: data, sort_keys: flag=True, indent=None"),
    BUILTIN("tojson", filter_tojson,
            "val: data, indent=None, sort_keys: flag=False, ensure_ascii: flag=True, separators: list=None"),
    BUILTIN("yaml", filter_yaml, "value: data, flow_style=True"),
    BUILTIN("dict_to_sls_yaml_params", filter_sls_params, "value: data, flow_style=False"),
    BUILTIN("python", filter_python, "value: data"),
    BUILTIN("xml", filter_xml, "value: data"),
    BUILTIN("load_yaml", filter_load_yaml, "value: data"),
    BUILTIN("load_json", filter_load_json, "value: data"),
    BUILTIN("load_text", filter_load_text, "value: data"),
    BUILTIN("yaml_dquote", filter_yaml_dquote, "text: text"),
    BUILTIN("yaml_squote", filter_yaml_squote, "text: text"),
    BUILTIN("yaml_encode", filter_yaml_encode, "data"),
};
REGISTER_FILTERS(serialize_filters);
