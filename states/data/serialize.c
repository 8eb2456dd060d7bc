#include "states/data/serialize.h"

#include "common/codec/json.h"
#include "common/codec/yaml.h"
#include "common/repr.h"
#include "common/text.h"

static int check_options(struct arena *arena, const struct value *options, const char *known, struct err *err)
{
    const struct value *names = text_words(arena, known);
    DICT_EACH (option, options) {
        if (!list_contains(names, option->key))
            return err_set_kind(err, ERR_UNAVAILABLE, "the serializer's option '%s' is not supported (there are %s)",
                                value_str(arena, option->key), text_join(arena, names, ", "));
    }
    return 0;
}

static int write_json(struct buf *out, const struct value *data, const struct value *options, struct err *err)
{
    const struct value *separators = dict_get(options, "separators");
    struct json_format format = {
        .multiline = !value_is_none(dict_get(options, "indent")),
        .indent = (int)dict_int(options, "indent", 0),
        .sort_keys = dict_flag(options, "sort_keys", false),
        .ascii_only = dict_flag(options, "ensure_ascii", false),
        .item_separator = value_text(list_at(separators, 0)),
        .key_separator = value_text(list_at(separators, 1)),
    };
    if (check_options(out->arena, options, "indent sort_keys ensure_ascii separators", err) < 0)
        return -1;
    return json_encode(out, data, &format, err);
}

static int write_yaml(struct buf *out, const struct value *data, const struct value *options, struct err *err)
{
    const struct value *flow = dict_get(options, "default_flow_style");
    struct yaml_format format = {
        .style = value_truthy(flow) ? YAML_STYLE_FLOW : YAML_STYLE_BLOCK,
        .sort_keys = dict_flag(options, "sort_keys", true),
        .indent = (int)dict_int(options, "indent", 0),
        .width = (int)dict_int(options, "width", 0),
        .quoting = *dict_text(options, "default_style", ""),
        .ascii_only = !dict_flag(options, "allow_unicode", false),
        .canonical = dict_flag(options, "canonical", false),
        .explicit_start = dict_flag(options, "explicit_start", false),
        .explicit_end = dict_flag(options, "explicit_end", false),
        .aliases = true,
    };
    if (value_is_none(flow))
        format.style = YAML_STYLE_MIXED;
    if (check_options(out->arena, options,
                      "default_flow_style sort_keys indent width default_style allow_unicode canonical "
                      "explicit_start explicit_end",
                      err) < 0 ||
        yaml_encode(out, data, &format, err) < 0)
        return -1;
    const char *ending = text_ends_with(buf_text(out), "\n...\n") ? "\n...\n" : "\n";
    if (text_ends_with(buf_text(out), ending))
        buf_set_length(out, out->length - strlen(ending));
    return 0;
}

static int refuse_format(const char *format, struct err *err)
{
    return err_set_kind(err, ERR_UNAVAILABLE, "Serializer '%s' not found.", format);
}

int data_serialize(struct arena *arena, const char *format, const struct value *data, const struct value *options,
                   struct value **ret, struct err *err)
{
    if (!text_equal(format, "json") && !text_equal(format, "yaml"))
        return refuse_format(format, err);
    struct buf out = { .arena = arena };
    if ((text_equal(format, "json") ? write_json : write_yaml)(&out, data, options, err) < 0)
        return -1;
    *ret = buf_value(&out);
    return 0;
}

int data_deserialize(struct arena *arena, const char *format, const struct value *text, const char *origin,
                     struct value **ret, struct err *err)
{
    if (!text_equal(format, "json") && !text_equal(format, "yaml"))
        return refuse_format(format, err);
    return (text_equal(format, "json") ? json_decode : yaml_decode)(arena, text->text, text->length, origin, ret, err);
}
