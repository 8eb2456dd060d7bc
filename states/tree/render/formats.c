/* The renderers that turn text into data. */
#include "common/base/text.h"
#include "common/codec/json.h"
#include "common/codec/yaml.h"
#include "states/tree/render/report.h"

static unsigned outer_line(const void *map, unsigned line)
{
    return source_map_find(map, line).outer_line;
}

static struct line_origin origin_of(const struct rendering *rendering, const struct source_text *input, unsigned line)
{
    return rendering->map ? source_map_find(rendering->map, line) : (struct line_origin){ input, line, line };
}

static bool substitutes_value(struct arena *arena, const struct line_origin *origin)
{
    const struct value *text = origin->source->text;
    const struct value *line = list_at(text_lines(arena, text->text, text->length), origin->line - 1);
    return line && strstr(line->text, "{{");
}

/* Quotes the file as it was written: the rendered text may hold pillar values. */
static int fail_on_yaml(const struct rendering *rendering, const struct value *text, const struct yaml_problem *problem,
                        struct err *err)
{
    struct source_text input = rendering_source(rendering, text);
    struct line_origin origin = origin_of(rendering, &input, problem->line);
    struct buf out = { .arena = rendering->arena };
    buf_add_text(&out, problem->quotes_text ? report_conceal(rendering, origin.source, problem->text) : problem->text);
    if (problem->context)
        buf_printf(&out, " (%s from line %u)", problem->context,
                   origin_of(rendering, &input, problem->context_line).line);
    buf_printf(&out, "; line %u of %s", origin.line, origin.source->name);
    report_source_line(&out, rendering, origin.source, origin.line);
    if (!text_equal(origin.source->name, rendering->name))
        buf_printf(&out, "\nincluded from line %u of %s", origin.outer_line, rendering->name);
    /* A quote that a value opens is missed only lines later. */
    struct line_origin start = origin_of(rendering, &input, problem->context ? problem->context_line : problem->line);
    if (rendering->map && !problem->quotes_text &&
        (substitutes_value(rendering->arena, &origin) || substitutes_value(rendering->arena, &start)))
        buf_add_text(&out, "\nIf a substituted value broke the YAML, quote it with a filter: {{ value | tojson }}");
    return err_set(err, "%s", buf_text(&out));
}

static int render_yaml(struct rendering *rendering, struct value *input, struct value **ret, struct err *err)
{
    struct yaml_reading reading = { .ordered = true, rendering->map ? outer_line : NULL, rendering->map };
    struct yaml_problem problem;
    struct value *data = yaml_try_decode(rendering->arena, input->text, input->length, &reading, &problem);
    if (!data)
        return fail_on_yaml(rendering, input, &problem, err);
    *ret = value_truthy(data) ? data : dict_new(rendering->arena);
    return 0;
}

static int render_json(struct rendering *rendering, struct value *input, struct value **ret, struct err *err)
{
    size_t start = 0;
    if (text_starts_with(input->text, "#!"))
        start = strcspn(input->text, "\n");
    if (start + strspn(input->text + start, TEXT_WHITESPACE) == input->length) {
        *ret = dict_new(rendering->arena);
        return 0;
    }
    return json_decode(rendering->arena, input->text + start, input->length - start, rendering->name, ret, err);
}

static const struct renderer format_renderers[] = {
    { "yaml", render_yaml, .needs_text = true },
    { "json", render_json, .needs_text = true },
};
REGISTER_RENDERERS(format_renderers);
