/* The setting decrypt_pillar: parts of the finished pillar that a renderer decrypts. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/lookup.h"
#include "states/host/policy/disabled.h"
#include "states/tree/pillar/compiler.h"
#include "states/tree/render/renderer.h"

/* Keys to their renderers, from a mapping or from a list of keys and mappings. */
static struct value *keys_to_decrypt(struct arena *arena, struct value *setting)
{
    if (value_is(setting, V_DICT))
        return setting;
    struct value *keys = dict_new(arena);
    if (value_text(setting))
        dict_put(keys, setting, value_null());
    LIST_EACH (item, setting) {
        if (value_is(item, V_DICT))
            dict_update(keys, item);
        else
            dict_set(keys, value_str(arena, item), value_null());
    }
    return keys;
}

static int decrypt_key(struct pillar_compiler *compiler, struct value *pillar, const char *key, const char *name,
                       struct err *err)
{
    struct arena *arena = compiler->arena;
    const struct value *opts = compiler->job->opts;
    const char *delimiter = dict_text(opts, "decrypt_pillar_delimiter", "");
    const struct value *parts = text_split(arena, key, *delimiter ? delimiter : ":");
    struct value *holder = NULL;
    struct value *value = pillar;
    LIST_EACH (part, parts) {
        holder = value;
        value = dict_get(holder, part->text);
    }
    if (value_is_none(value))
        return 0;

    const struct value *allowed = dict_get(opts, "decrypt_pillar_renderers");
    if (value_is_none(allowed))
        allowed = list_of_strings(arena, "gpg", NULL);
    if (list_length(allowed) > 0 && !list_contains_text(allowed, name))
        return err_set(err, "'%s' is not a valid decryption renderer. Valid choices are: %s", name,
                       text_join(arena, allowed, ", "));
    if (policy_disables("disable_renders", name))
        return err_set(err, "Decryption renderer '%s' is not available", name);
    struct rendering rendering = { .job = compiler->job,
                                   .arena = arena,
                                   .source = &(struct render_source){ 0 },
                                   .name = "decrypt_pillar",
                                   .arguments = "",
                                   .is_secret = true };
    const struct renderer *renderer = renderer_find(name);
    if (renderer && renderer->needs_text && !value_text(value))
        return err_set(err, "the renderer '%s' needs text, not a %s", name, value_type_name(value));
    int status = renderer ? renderer->run(&rendering, value, &value, err)
                          : python_bridge()->render(&rendering, name, value, &value, err);
    if (status < 0)
        return -1;
    dict_put(holder, parts->items[parts->length - 1], value);
    return 0;
}

void pillar_decrypt(struct pillar_compiler *compiler, struct value *pillar)
{
    struct arena *arena = compiler->arena;
    const struct value *opts = compiler->job->opts;
    struct value *setting = dict_get(opts, "decrypt_pillar");
    if (!value_truthy(setting))
        return;
    const struct value *keys = keys_to_decrypt(arena, setting);
    if (dict_length(keys) == 0)
        pillar_error(compiler, "decrypt_pillar config option is malformed");
    DICT_EACH (pair, keys) {
        struct err err = { .arena = arena };
        const char *key = value_str(arena, pair->key);
        const char *name = dict_text(opts, "decrypt_pillar_default", "gpg");
        if (value_truthy(pair->value))
            name = value_str(arena, pair->value);
        if (decrypt_key(compiler, pillar, key, name, &err) < 0)
            pillar_error(compiler, "Failed to decrypt pillar key '%s': %s", key, err.text);
    }
}
