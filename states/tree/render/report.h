/* What renderers need to point at the line of a fault without giving pillar values away. */
#pragma once

#include "common/base/buf.h"
#include "states/tree/render/renderer.h"

struct source_text {
    const char *name;
    const struct value *text;
    bool is_secret; /* a pillar file, or decrypted text */
    bool is_inline; /* not from a file, so perhaps from pillar */
};

struct source_text rendering_source(const struct rendering *rendering, const struct value *text);

/* Adds a newline and the numbered line, unless it is secret. */
void report_source_line(struct buf *out, const struct rendering *rendering, const struct source_text *source,
                        unsigned line);

/* A message, with the pillar values in it masked. What stands in `source` for all to read is left alone. */
const char *report_conceal(const struct rendering *rendering, const struct source_text *source, const char *text);

struct line_origin {
    const struct source_text *source;
    uint32_t line;
    uint32_t outer_line; /* in the file being rendered, where `source` is one that it includes */
};

struct source_map *source_map_new(struct arena *arena, const struct source_text *source);
/* Follows the output piece by piece. Lines of `text` count as the source's own when it is literal. */
void source_map_add(struct source_map *map, const struct value *text, struct line_origin origin, bool is_literal);
/* `line` counts from 1. */
struct line_origin source_map_find(const struct source_map *map, unsigned line);
