/* The renderers that turn text into data. */
#include "common/codec/json.h"
#include "common/codec/yaml.h"
#include "common/text.h"
#include "states/render/renderer.h"

static int render_yaml(struct rendering *rendering, struct value *input, struct value **ret, struct err *err)
{
    struct value *data;
    if (yaml_decode(rendering->arena, input->text, input->length, rendering->name, &data, err) < 0)
        return -1;
    *ret = value_truthy(data) ? data : dict_new(rendering->arena);
    return 0;
}

static int render_json(struct rendering *rendering, struct value *input, struct value **ret, struct err *err)
{
    size_t start = text_starts_with(input->text, "#!") ? strcspn(input->text, "\n") : 0;
    if (start + strspn(input->text + start, TEXT_WHITESPACE) == input->length) {
        *ret = dict_new(rendering->arena);
        return 0;
    }
    return json_decode(rendering->arena, input->text + start, input->length - start, rendering->name, ret, err);
}

static int render_jinja(struct rendering *rendering, struct value *input, struct value **ret, struct err *err)
{
    if (strstr(input->text, "{{") || strstr(input->text, "{%") || strstr(input->text, "{#"))
        return err_set_kind(err, ERR_UNAVAILABLE, "%s holds Jinja, which this build cannot render", rendering->name);
    *ret = input;
    return 0;
}

static const struct renderer format_renderers[] = {
    { "yaml", render_yaml, .needs_text = true },
    { "json", render_json, .needs_text = true },
    { "jinja", render_jinja, .needs_text = true, .is_template = true },
};
REGISTER_RENDERERS(format_renderers);
