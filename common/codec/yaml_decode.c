/* Builds values from libyaml's events. */
#include <strings.h>
#include <yaml.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/base64.h"
#include "common/codec/yaml.h"
#include "common/codec/yaml_scalar.h"

struct anchor {
    struct value *value; /* NULL while its node is being read */
    size_t bytes;
    unsigned height;
};

static const struct object_class anchor_class = { .name = "anchor" };

struct decoder {
    struct arena *arena;
    const char *text;
    size_t length;
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    struct value *anchors;
    size_t bytes, aliased_bytes; /* of all values so far and of those behind aliases, were each alias a copy */
    unsigned deepest;            /* level that the current node reaches */
    const struct yaml_reading *reading;
    struct yaml_problem *problem;
};

static struct value *fail_at(struct decoder *decoder, yaml_mark_t mark, const char *text)
{
    *decoder->problem = (struct yaml_problem){ .text = text, .line = mark.line + 1, .column = mark.column + 1 };
    return NULL;
}

static struct value *fail(struct decoder *decoder, const char *text)
{
    return fail_at(decoder, decoder->event.start_mark, text);
}

/* One that was pasted from a web page looks like a space, and the fault shows on its line or the next. */
static bool has_no_break_space_near(const char *text, size_t length, size_t fault_line)
{
    size_t line = 0;
    for (size_t offset = 0; offset + 1 < length && line <= fault_line; offset++) {
        if (line + 1 >= fault_line && memcmp(text + offset, "\u00a0", 2) == 0)
            return true;
        line += text[offset] == '\n';
    }
    return false;
}

static bool advance(struct decoder *decoder)
{
    yaml_parser_t *parser = &decoder->parser;
    yaml_event_delete(&decoder->event);
    if (yaml_parser_parse(parser, &decoder->event))
        return true;

    yaml_mark_t mark = parser->problem_mark;
    /* Faults of encoding come with an offset alone. */
    for (size_t offset = 0; parser->error == YAML_READER_ERROR && offset < parser->problem_offset; offset++) {
        mark.column = decoder->text[offset] == '\n' ? 0 : mark.column + 1;
        mark.line += decoder->text[offset] == '\n';
    }
    bool at_tab = parser->error == YAML_SCANNER_ERROR && *parser->buffer.pointer == '\t';
    fail_at(decoder, mark, parser->problem ? parser->problem : "out of memory");
    if (at_tab) {
        decoder->problem->text = "Illegal tab character: indent with spaces";
    } else if (has_no_break_space_near(decoder->text, decoder->length, mark.line)) {
        decoder->problem->text = arena_printf(decoder->arena, "%s (this line or the one before has a no-break space)",
                                              decoder->problem->text);
    } else {
        decoder->problem->context = parser->context;
        decoder->problem->context_line = parser->context_mark.line + 1;
    }
    return false;
}

/* What follows the standard prefix; "" for no tag. */
static const char *short_tag(struct decoder *decoder, const yaml_char_t *tag)
{
    if (!tag || text_equal((const char *)tag, "!"))
        return "";
    const char *standard = text_after((const char *)tag, YAML_TAG_PREFIX);
    return arena_strdup(decoder->arena, standard ? standard : (const char *)tag);
}

static struct value *fail_on_tag(struct decoder *decoder, const char *tag)
{
    fail(decoder, arena_printf(decoder->arena, "could not determine a constructor for the tag '%s%s'",
                               *tag == '!' ? "" : "!!", tag));
    decoder->problem->quotes_text = true;
    return NULL;
}

static struct value *read_binary(struct decoder *decoder, const char *text, size_t length)
{
    struct buf bytes = { .arena = decoder->arena };
    if (!base64_decode(&bytes, text, length))
        return fail(decoder, "failed to decode base64 data");
    struct value *value = buf_value(&bytes);
    value->type = V_BYTES;
    return value;
}

/* An argument that wants text gets 1.10 or yes as written. True and false are spelled as Python does. */
static struct value *keep_spelling(struct arena *arena, struct value *value, enum scalar_kind kind, const char *text)
{
    bool is_lost = false;
    if (kind == SCALAR_BOOL)
        is_lost = strcasecmp(text, "true") != 0 && strcasecmp(text, "false") != 0;
    else if (kind == SCALAR_INT)
        is_lost = value->type != V_INT || (text[0] == '0' && text[1]) || text[strspn(text, "0123456789")];
    else if (kind == SCALAR_FLOAT)
        is_lost = true;
    return is_lost ? value_with_spelling(arena, value, text) : value;
}

static struct value *read_scalar(struct decoder *decoder)
{
    static const struct {
        const char *tag;
        enum scalar_kind kind;
    } tags[] = {
        { "", SCALAR_STRING },     { "str", SCALAR_STRING },
        { "int", SCALAR_INT },     { "bool", SCALAR_BOOL },
        { "float", SCALAR_FLOAT }, { "timestamp", SCALAR_STRING },
        { "null", SCALAR_NULL },   { "python/unicode", SCALAR_STRING },
    };
    const char *text = (const char *)decoder->event.data.scalar.value;
    size_t length = decoder->event.data.scalar.length;
    const char *tag = short_tag(decoder, decoder->event.data.scalar.tag);
    decoder->bytes += length;
    if (text_equal(tag, "binary"))
        return read_binary(decoder, text, length);

    for (size_t index = 0; index < ARRAY_LENGTH(tags); index++) {
        if (!text_equal(tag, tags[index].tag))
            continue;
        bool is_plain = decoder->event.data.scalar.plain_implicit;
        enum scalar_kind kind = is_plain ? yaml_scalar_kind(text, length) : tags[index].kind;
        int64_t octal;
        if (decoder->reading->stock && kind == SCALAR_INT && *text == '0' && text_to_int(text, 8, &octal))
            return keep_spelling(decoder->arena, value_int(decoder->arena, octal), kind, text);
        struct value *value = yaml_scalar_value(decoder->arena, kind, text, length);
        if (value && is_plain)
            return keep_spelling(decoder->arena, value, kind, text);
        if (value)
            return value;
        return fail(decoder, kind == SCALAR_INT ? "found an integer that is malformed or needs more than 64 bits"
                                                : "found a value that does not fit its tag");
    }
    return fail_on_tag(decoder, tag);
}

static struct value *read_node(struct decoder *decoder, unsigned depth);

static struct value *read_sequence(struct decoder *decoder, unsigned depth)
{
    const char *tag = short_tag(decoder, decoder->event.data.sequence_start.tag);
    bool of_pairs = text_equal(tag, "pairs") || text_equal(tag, "omap");
    if (*tag && !of_pairs && !text_equal(tag, "seq"))
        return fail_on_tag(decoder, tag);

    struct value *list = list_new(decoder->arena);
    while (advance(decoder)) {
        if (decoder->event.type == YAML_SEQUENCE_END_EVENT)
            return list;
        struct value *item = read_node(decoder, depth + 1);
        if (!item)
            return NULL;
        if (of_pairs) {
            if (dict_length(item) != 1)
                return fail(decoder, "expected a mapping of one item");
            struct value *pair = list_new(decoder->arena);
            pair->flavor = FLAVOR_TUPLE;
            list_add(pair, item->entries[0].key);
            list_add(pair, item->entries[0].value);
            item = pair;
        }
        list_add(list, item);
    }
    return NULL;
}

static struct value *fail_on_repeat(struct decoder *decoder, yaml_mark_t mark, const struct value *key)
{
    fail_at(decoder, mark, arena_printf(decoder->arena, "found conflicting ID '%s'", value_str(decoder->arena, key)));
    decoder->problem->quotes_text = true;
    return NULL;
}

/* Merged keys come first. The mapping's own keys override them, but they may not repeat one another. */
static struct value *apply_merges(struct decoder *decoder, yaml_mark_t mark, struct value *own, struct value *merges)
{
    struct value *dict = dict_new(decoder->arena);
    LIST_EACH (source, merges) {
        if (source->type != V_DICT)
            return fail_at(decoder, mark, "expected a mapping or list of mappings for merging");
        DICT_EACH (pair, source) {
            if (dict_lookup(dict, pair->key) && !decoder->reading->stock)
                return fail_on_repeat(decoder, mark, pair->key);
            if (!dict_lookup(own, pair->key))
                dict_put(dict, pair->key, pair->value);
        }
    }
    dict_update(dict, own);
    return dict;
}

static bool at_merge_key(const struct decoder *decoder)
{
    const yaml_event_t *event = &decoder->event;
    return event->type == YAML_SCALAR_EVENT && event->data.scalar.plain_implicit &&
           text_equal((const char *)event->data.scalar.value, "<<");
}

static struct value *read_pairs(struct decoder *decoder, unsigned depth)
{
    struct value *dict = dict_new(decoder->arena);
    struct value *merges = NULL;
    yaml_mark_t merge_mark = { 0 };
    while (advance(decoder)) {
        if (decoder->event.type == YAML_MAPPING_END_EVENT) {
            if (merges)
                return apply_merges(decoder, merge_mark, dict, merges);
            return dict;
        }
        yaml_mark_t mark = decoder->event.start_mark;
        bool is_merge = at_merge_key(decoder);
        struct value *key = read_node(decoder, depth + 1);
        struct value *member = NULL;
        if (key && advance(decoder))
            member = read_node(decoder, depth + 1);
        if (!member)
            return NULL;
        if (key->type == V_DICT)
            return fail_at(decoder, mark, "found a mapping as a key: Invalid YAML, possible double curly-brace");
        if (key->type == V_LIST)
            return fail_at(decoder, mark, "found a list as a key");
        if (!is_merge) {
            size_t before = dict->length;
            dict_put(dict, key, member);
            if (dict->length == before && !decoder->reading->stock)
                return fail_on_repeat(decoder, mark, key);
            continue;
        }
        merges = merges ? merges : list_new(decoder->arena);
        merge_mark = mark;
        if (member->type != V_LIST)
            list_add(merges, member);
        for (size_t index = list_length(member); index-- > 0;)
            list_add(merges, member->items[index]);
    }
    return NULL;
}

static struct value *read_mapping(struct decoder *decoder, unsigned depth)
{
    const char *tag = short_tag(decoder, decoder->event.data.mapping_start.tag);
    bool is_set = text_equal(tag, "set");
    if (*tag && !is_set && !text_equal(tag, "map") && !text_equal(tag, "omap"))
        return fail_on_tag(decoder, tag);
    struct value *dict = read_pairs(decoder, depth);
    if (!dict || !is_set)
        return dict;
    struct value *set = dict_keys(decoder->arena, dict);
    set->flavor = FLAVOR_SET;
    return set;
}

static bool reach_depth(struct decoder *decoder, unsigned depth)
{
    if (depth > decoder->deepest)
        decoder->deepest = depth;
    if (depth > VALUE_DEPTH_MAX)
        fail(decoder, arena_printf(decoder->arena, "the YAML is nested more than %d deep", VALUE_DEPTH_MAX));
    return depth <= VALUE_DEPTH_MAX;
}

static struct value *read_alias(struct decoder *decoder, unsigned depth)
{
    const struct value *found = dict_get(decoder->anchors, (const char *)decoder->event.data.alias.anchor);
    if (!found)
        return fail(decoder, "found undefined alias");
    const struct anchor *anchor = found->object;
    if (!anchor->value)
        return fail(decoder, "found an alias inside its own anchor");
    decoder->bytes += anchor->bytes;
    decoder->aliased_bytes += anchor->bytes;
    if (decoder->aliased_bytes > YAML_ALIASED_BYTES_MAX)
        return fail(decoder, arena_printf(decoder->arena, "the aliases stand for more than %zu MiB of data",
                                          YAML_ALIASED_BYTES_MAX >> 20));
    if (!reach_depth(decoder, depth + anchor->height))
        return NULL;
    return anchor->value;
}

static const char *anchor_name(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    bool is_sequence = event->type == YAML_SEQUENCE_START_EVENT;
    return (const char *)(is_sequence ? event->data.sequence_start.anchor : event->data.mapping_start.anchor);
}

/* Starts at the node's first event and ends at its last. */
static struct value *read_node(struct decoder *decoder, unsigned depth)
{
    yaml_event_type_t type = decoder->event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(decoder, depth);

    const char *name = anchor_name(&decoder->event);
    if (name && dict_get(decoder->anchors, name))
        return fail(decoder, "found duplicate anchor");
    struct anchor *anchor = NULL;
    if (name)
        anchor = ARENA_NEW(decoder->arena, struct anchor);
    if (anchor)
        dict_set(decoder->anchors, name, value_object(decoder->arena, &anchor_class, anchor));

    size_t bytes_before = decoder->bytes;
    size_t line = decoder->event.start_mark.line + 1;
    unsigned deepest_before = decoder->deepest;
    decoder->bytes += sizeof(struct value);
    decoder->deepest = 0;
    if (!reach_depth(decoder, depth))
        return NULL;
    struct value *value;
    if (type == YAML_SCALAR_EVENT)
        value = read_scalar(decoder);
    else
        value = type == YAML_SEQUENCE_START_EVENT ? read_sequence(decoder, depth) : read_mapping(decoder, depth);
    const struct yaml_reading *reading = decoder->reading;
    if (value && value->arena) {
        if (reading->source_line)
            value->line = reading->source_line(reading->map, line);
        else
            value->line = line;
        value->is_ordered = reading->ordered && value->type == V_DICT;
    }
    if (anchor)
        *anchor = (struct anchor){ value, decoder->bytes - bytes_before, decoder->deepest - depth };
    if (deepest_before > decoder->deepest)
        decoder->deepest = deepest_before;
    return value;
}

/* Moves past the start of the stream or the end of a document, to the event that follows. */
static bool advance_twice(struct decoder *decoder)
{
    if (!advance(decoder))
        return false;
    return advance(decoder);
}

static struct value *read_stream(struct decoder *decoder)
{
    if (!advance_twice(decoder))
        return NULL;
    if (decoder->event.type == YAML_STREAM_END_EVENT)
        return value_null();
    struct value *value = advance(decoder) ? read_node(decoder, 0) : NULL;
    if (!value || !advance_twice(decoder))
        return NULL;
    if (decoder->event.type != YAML_STREAM_END_EVENT)
        return fail(decoder, "expected a single document in the stream, but found another document");
    return value;
}

struct value *yaml_try_decode(struct arena *arena, const char *text, size_t length, const struct yaml_reading *reading,
                              struct yaml_problem *problem)
{
    struct decoder decoder = { .arena = arena,
                               .text = text,
                               .length = length,
                               .anchors = dict_new(arena),
                               .reading = reading,
                               .problem = problem };
    if (!yaml_parser_initialize(&decoder.parser))
        return fail(&decoder, "out of memory");
    yaml_parser_set_input_string(&decoder.parser, (const unsigned char *)text, length);
    struct value *value = read_stream(&decoder);
    yaml_event_delete(&decoder.event);
    yaml_parser_delete(&decoder.parser);
    return value;
}

static int decode(struct arena *arena, const char *text, size_t length, const struct yaml_reading *reading,
                  const char *origin, struct value **ret, struct err *err)
{
    struct yaml_problem problem = { 0 };
    struct value *value = yaml_try_decode(arena, text, length, reading, &problem);
    if (value) {
        *ret = value;
        return 0;
    }
    const char *context = "";
    if (problem.context)
        context = arena_printf(arena, " (%s from line %u)", problem.context, problem.context_line);
    return err_set(err, "%s, line %u, column %u: %s%s", origin, problem.line, problem.column, problem.text, context);
}

int yaml_decode(struct arena *arena, const char *text, size_t length, const char *origin, struct value **ret,
                struct err *err)
{
    return decode(arena, text, length, &(struct yaml_reading){ 0 }, origin, ret, err);
}

int yaml_decode_stock(struct arena *arena, const char *text, size_t length, const char *origin, struct value **ret,
                      struct err *err)
{
    return decode(arena, text, length, &(struct yaml_reading){ .stock = true }, origin, ret, err);
}
