/* Mapping rendered lines back to their source, and masking pillar values in what an error quotes. */
#include "states/tree/render/report.h"

#include <ctype.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"

#define MASK "**********"
#define LINE_SHOWN_MAX 300
/* Shorter text occurs in any message by chance, so it is masked only where it is all that is shown, or is quoted. */
#define TELLING_LENGTH 4

struct source_text rendering_source(const struct rendering *rendering, const struct value *text)
{
    return (struct source_text){
        .name = rendering->name,
        .text = text,
        .is_secret = rendering->is_secret,
        .is_inline = !rendering->source->path,
    };
}

static void collect_scalars(struct value *scalars, const struct value *value, unsigned depth)
{
    if (depth > VALUE_DEPTH_MAX || scalars->length > ((size_t)1 << 20))
        return;
    if (value_text(value) || value_is(value, V_INT) || value_is(value, V_FLOAT))
        list_add_string(scalars, value_text(value) ? value->text : value_repr(scalars->arena, value));
    else if (value_is(value, V_LIST) || value_is(value, V_DICT))
        list_add(scalars, value_null()); /* counts towards the bound, which ends a circular walk */
    LIST_EACH (item, value)
        collect_scalars(scalars, item, depth + 1);
    DICT_EACH (pair, value)
        collect_scalars(scalars, pair->value, depth + 1);
}

/* Only pillar that was fetched can have reached a message. Nulls among the result mean nothing. */
static struct value *pillar_values(const struct rendering *rendering, struct arena *arena)
{
    struct value *values = list_new(arena);
    collect_scalars(values, rendering->job->pillar, 0);
    collect_scalars(values, dict_get(rendering->source->context, "pillar"), 0);
    return values;
}

static bool is_part_of_pillar(const struct value *values, const char *text)
{
    LIST_EACH (value, values) {
        if (value_text(value) &&
            (strlen(text) < TELLING_LENGTH ? text_equal(value->text, text) : strcasestr(value->text, text) != NULL))
            return true;
    }
    return false;
}

void report_source_line(struct buf *out, const struct rendering *rendering, const struct source_text *source,
                        unsigned line)
{
    const char *start = source->text->text;
    for (unsigned number = 1; number < line && *start; number++) {
        start += strcspn(start, "\r\n");
        start += text_starts_with(start, "\r\n") ? 2 : *start != '\0';
    }
    size_t length = strcspn(start, "\r\n");
    AUTO_ARENA struct arena *scratch = arena_scratch(out->arena);
    if (source->is_secret || length == 0 ||
        (source->is_inline && is_part_of_pillar(pillar_values(rendering, scratch), arena_copy(scratch, start, length))))
        return;
    buf_printf(out, "\n%5u | ", line);
    utf8_add_repaired(out, start, length < LINE_SHOWN_MAX ? length : LINE_SHOWN_MAX);
    buf_add_text(out, length > LINE_SHOWN_MAX ? "..." : "");
}

static bool is_public(const struct source_text *source, const char *text)
{
    return !source->is_secret && !source->is_inline && strstr(source->text->text, text);
}

static const char *mask_value(struct arena *arena, const char *text, const char *secret)
{
    size_t length = strlen(secret);
    if (!strcasestr(text, secret))
        return text;
    if (length < TELLING_LENGTH)
        return text_replace(arena, text, arena_printf(arena, "'%s'", secret), "'" MASK "'");
    struct buf out = { .arena = arena };
    for (const char *found; (found = strcasestr(text, secret)); text = found + length) {
        buf_add(&out, text, (size_t)(found - text));
        buf_add_text(&out, MASK);
    }
    buf_add_text(&out, text);
    return buf_text(&out);
}

const char *report_conceal(const struct rendering *rendering, const struct source_text *source, const char *text)
{
    struct arena *arena = rendering->arena;
    if (is_public(source, text))
        return text;
    const struct value *values = pillar_values(rendering, arena);
    if (is_part_of_pillar(values, text))
        return MASK;
    /* The longest first, since one value may be a part of another. */
    for (;;) {
        struct value *longest = NULL;
        LIST_EACH (value, values) {
            if (value_text(value) && value->length > (longest ? longest->length : 0) && strcasestr(text, value->text))
                longest = value;
        }
        if (!longest)
            return text;
        if (!is_public(source, longest->text))
            text = mask_value(arena, text, longest->text);
        longest->length = 0;
    }
}

struct source_map {
    const struct source_text *source;
    struct buf origins; /* one for each line so far */
    bool line_has_text; /* the last line's origin is that of its first visible character */
};

static struct line_origin *origins_of(const struct source_map *map, size_t *count)
{
    *count = map->origins.length / sizeof(struct line_origin);
    return (struct line_origin *)(void *)map->origins.data;
}

struct source_map *source_map_new(struct arena *arena, const struct source_text *source)
{
    struct source_map *map = ARENA_NEW(arena, struct source_map);
    struct line_origin first = { source, 1, 1 };
    map->source = source;
    map->origins.arena = arena;
    buf_add(&map->origins, &first, sizeof first);
    return map;
}

void source_map_add(struct source_map *map, const struct value *text, struct line_origin origin, bool is_literal)
{
    size_t count;
    bool is_outer = origin.source == map->source && origin.line == origin.outer_line;
    for (size_t index = 0; index < text->length; index++) {
        if (text->text[index] == '\n') {
            origin.line += is_literal;
            origin.outer_line += is_literal && is_outer;
            buf_add(&map->origins, &origin, sizeof origin);
            map->line_has_text = false;
        } else if (!map->line_has_text && !isspace((unsigned char)text->text[index])) {
            struct line_origin *origins = origins_of(map, &count);
            origins[count - 1] = origin;
            map->line_has_text = true;
        }
    }
}

struct line_origin source_map_find(const struct source_map *map, unsigned line)
{
    size_t count;
    const struct line_origin *origins = origins_of(map, &count);
    if (line == 0)
        return origins[0];
    if (line > count)
        return origins[count - 1];
    return origins[line - 1];
}
