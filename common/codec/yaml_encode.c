/* Feeds libyaml's emitter the events that PyYAML's safe dumper would, so that the text is the same. */
#include <limits.h>
#include <math.h>
#include <yaml.h>

#include "common/base/repr.h"
#include "common/base/stand_in.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/codec/base64.h"
#include "common/codec/yaml.h"
#include "common/codec/yaml_scalar.h"

/* How a list or dict is used in the document. */
struct usage {
    const char *anchor; /* NULL unless it occurs twice */
    bool written;
};

static const struct object_class usage_class = { .name = "usage" };

struct encoder {
    struct arena *arena;
    yaml_emitter_t emitter;
    yaml_event_t event;
    const struct yaml_format *format;
    struct value *usages; /* by address */
    unsigned anchor_count;
    struct err *err;
};

static int write_output(void *out, unsigned char *bytes, size_t length)
{
    buf_add(out, bytes, length);
    return 1;
}

/* `initialized` is the result of filling encoder->event. */
static int emit(struct encoder *encoder, int initialized)
{
    if (initialized && yaml_emitter_emit(&encoder->emitter, &encoder->event))
        return 0;
    const char *problem = encoder->emitter.problem;
    return err_set(encoder->err, "cannot write YAML: %s", problem ? problem : "a string is malformed or too long");
}

static bool is_container(const struct value *value)
{
    return value_is(value, V_LIST) || value_is(value, V_DICT);
}

/* The keys of a dict or set, or the items of a list, in the order of writing. */
static const struct value *in_order(struct encoder *encoder, const struct value *container)
{
    if (container->type == V_LIST && container->flavor != FLAVOR_SET)
        return container;
    struct value *keys = dict_keys(encoder->arena, container);
    list_extend(keys, container);
    int order;
    bool sortable = encoder->format->sort_keys && !(encoder->format->keep_ordered && container->is_ordered);
    LIST_EACH (key, keys)
        sortable = sortable && value_order(key, keys->items[0], &order);
    if (sortable)
        list_sort(keys);
    return keys;
}

static struct usage *usage_of(struct encoder *encoder, const struct value *container)
{
    uintptr_t address = (uintptr_t)container;
    const struct value *found = dict_get_n(encoder->usages, (const char *)&address, sizeof address);
    return found ? found->object : NULL;
}

static void assign_anchors(struct encoder *encoder, const struct value *value, unsigned depth)
{
    if (!is_container(value) || depth > VALUE_DEPTH_MAX || (value->flavor == FLAVOR_TUPLE && value->length == 0))
        return;
    struct arena *arena = encoder->arena;
    struct usage *usage = usage_of(encoder, value);
    if (usage) {
        if (!usage->anchor)
            usage->anchor = arena_printf(arena, "id%03u", ++encoder->anchor_count);
        return;
    }
    uintptr_t address = (uintptr_t)value;
    dict_put(encoder->usages, value_string_n(arena, (const char *)&address, sizeof address),
             value_object(arena, &usage_class, ARENA_NEW(arena, struct usage)));
    const struct value *members = in_order(encoder, value);
    LIST_EACH (member, members)
        assign_anchors(encoder, value->type == V_DICT ? dict_lookup(value, member) : member, depth + 1);
}

static const char *float_text(struct arena *arena, const struct value *value)
{
    if (isnan(value->real))
        return ".nan";
    if (isinf(value->real))
        return value->real < 0 ? "-.inf" : ".inf";
    const char *text = value_repr(arena, value);
    if (strchr(text, '.'))
        return text;
    return text_replace(arena, text, "e", ".0e");
}

static bool is_binary(const struct value *value)
{
    return value_is(value, V_BYTES) || (value_is(value, V_STRING) && !utf8_valid(value->text, value->length));
}

static yaml_scalar_style_t scalar_style(char quoting)
{
    switch (quoting) {
    case '\'':
        return YAML_SINGLE_QUOTED_SCALAR_STYLE;
    case '"':
        return YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    case '|':
        return YAML_LITERAL_SCALAR_STYLE;
    case '>':
        return YAML_FOLDED_SCALAR_STYLE;
    default:
        return YAML_PLAIN_SCALAR_STYLE;
    }
}

static int write_scalar(struct encoder *encoder, const struct value *value)
{
    yaml_scalar_style_t style = scalar_style(encoder->format->quoting);
    const char *tag = YAML_NULL_TAG;
    const char *text = "null";
    bool plain = true;
    bool quoted = false;
    if (is_binary(value)) {
        struct buf lines = { .arena = encoder->arena };
        base64_encode_lines(&lines, value->text, value->length);
        tag = YAML_TAG_PREFIX "binary";
        text = buf_text(&lines);
        style = YAML_LITERAL_SCALAR_STYLE;
        plain = false;
    } else if (value_is_big_integer(value) || value_is_time(value)) {
        tag = value_is_time(value) ? YAML_TIMESTAMP_TAG : YAML_INT_TAG;
        text = value->text;
    } else if (value_is(value, V_STRING)) {
        tag = YAML_STR_TAG;
        text = value->text;
        plain = yaml_scalar_kind(text, value->length) == SCALAR_STRING;
        quoted = true;
    } else if (value_is(value, V_BOOL)) {
        tag = YAML_BOOL_TAG;
        text = value->boolean ? "true" : "false";
    } else if (value_is(value, V_INT)) {
        tag = YAML_INT_TAG;
        text = value_repr(encoder->arena, value);
    } else if (value_is(value, V_FLOAT)) {
        tag = YAML_FLOAT_TAG;
        text = float_text(encoder->arena, value);
    } else if (!value_is_none(value)) {
        text = "NULL"; /* Salt's word for what YAML cannot hold */
    }
    size_t length = quoted ? value->length : strlen(text);
    return emit(encoder, length <= INT_MAX && yaml_scalar_event_initialize(
                                                  &encoder->event, NULL, (const yaml_char_t *)tag,
                                                  (const yaml_char_t *)text, (int)length, plain, quoted, style));
}

static bool is_flow(const struct encoder *encoder, const struct value *container)
{
    if (encoder->format->style != YAML_STYLE_MIXED)
        return encoder->format->style == YAML_STYLE_FLOW;
    for (size_t index = 0; index < container->length; index++) {
        const struct value *member =
            container->type == V_LIST ? container->items[index] : container->entries[index].value;
        if (is_container(member) || is_binary(member) || encoder->format->quoting)
            return false;
    }
    return true;
}

static int start_container(struct encoder *encoder, const struct value *container, const yaml_char_t *anchor)
{
    bool flow = is_flow(encoder, container);
    bool is_set = container->flavor == FLAVOR_SET;
    if (container->type == V_LIST && !is_set)
        return emit(encoder, yaml_sequence_start_event_initialize(
                                 &encoder->event, anchor, (const yaml_char_t *)YAML_SEQ_TAG, true,
                                 flow ? YAML_FLOW_SEQUENCE_STYLE : YAML_BLOCK_SEQUENCE_STYLE));
    const char *tag = is_set ? YAML_TAG_PREFIX "set" : YAML_MAP_TAG;
    return emit(encoder,
                yaml_mapping_start_event_initialize(&encoder->event, anchor, (const yaml_char_t *)tag, !is_set,
                                                    flow ? YAML_FLOW_MAPPING_STYLE : YAML_BLOCK_MAPPING_STYLE));
}

static int write_node(struct encoder *encoder, const struct value *value, unsigned depth)
{
    if (!is_container(value))
        return write_scalar(encoder, value);
    if (depth > VALUE_DEPTH_MAX)
        return err_set(encoder->err, "cannot write YAML that is circular or nested more than %d deep", VALUE_DEPTH_MAX);
    struct usage *usage = usage_of(encoder, value);
    const yaml_char_t *anchor = NULL;
    if (usage)
        anchor = (const yaml_char_t *)usage->anchor;
    if (anchor && usage->written)
        return emit(encoder, yaml_alias_event_initialize(&encoder->event, anchor));
    if (anchor)
        usage->written = true;
    if (start_container(encoder, value, anchor) < 0)
        return -1;

    bool is_mapping = value->type == V_DICT || value->flavor == FLAVOR_SET;
    const struct value *members = in_order(encoder, value);
    LIST_EACH (member, members) {
        if (write_node(encoder, member, depth + 1) < 0 ||
            (is_mapping && write_node(encoder, dict_lookup(value, member), depth + 1) < 0))
            return -1;
    }
    if (is_mapping)
        return emit(encoder, yaml_mapping_end_event_initialize(&encoder->event));
    return emit(encoder, yaml_sequence_end_event_initialize(&encoder->event));
}

static int write_stream(struct encoder *encoder, const struct value *value)
{
    const struct yaml_format *format = encoder->format;
    yaml_event_t *event = &encoder->event;
    if (format->aliases)
        assign_anchors(encoder, value, 0);
    if (emit(encoder, yaml_stream_start_event_initialize(event, YAML_UTF8_ENCODING)) < 0 ||
        emit(encoder, yaml_document_start_event_initialize(event, NULL, NULL, NULL, !format->explicit_start)) < 0 ||
        write_node(encoder, value, 0) < 0 ||
        emit(encoder, yaml_document_end_event_initialize(event, !format->explicit_end)) < 0)
        return -1;
    return emit(encoder, yaml_stream_end_event_initialize(event));
}

int yaml_encode(struct buf *out, const struct value *value, const struct yaml_format *format, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(out->arena);
    struct encoder encoder = { .arena = scratch, .format = format, .usages = dict_new(scratch), .err = err };
    if (!yaml_emitter_initialize(&encoder.emitter))
        return err_set(err, "cannot write YAML: out of memory");
    yaml_emitter_set_output(&encoder.emitter, write_output, out);
    yaml_emitter_set_unicode(&encoder.emitter, !format->ascii_only);
    yaml_emitter_set_canonical(&encoder.emitter, format->canonical);
    yaml_emitter_set_indent(&encoder.emitter, format->indent);
    yaml_emitter_set_width(&encoder.emitter, format->width);
    int status = write_stream(&encoder, value);
    yaml_emitter_delete(&encoder.emitter);
    return status;
}
