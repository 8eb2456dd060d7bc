/* Walking data to decrypt the strings in it. */
#include "states/tree/render/secrets.h"

#include "common/base/utf8.h"
#include "states/core/function.h"

static int decrypt_within(struct rendering *rendering, text_decrypter *decrypt, struct value **place, unsigned depth,
                          struct err *err)
{
    struct value *value = *place;
    if (value_text(value)) {
        if (decrypt(rendering, place, err) == 0)
            return 0;
        if (value->line)
            return err_note(err, "%s, line %u", rendering->name, value->line);
        return err_note(err, "%s", rendering->name);
    }
    for (size_t index = 0; depth < VALUE_DEPTH_MAX && index < list_length(value) + dict_length(value); index++) {
        struct value *member;
        if (value->type == V_LIST)
            member = value->items[index];
        else
            member = value->entries[index].value;
        if (decrypt_within(rendering, decrypt, &member, depth + 1, err) < 0)
            return -1;
        if (value->type == V_LIST)
            list_set(value, index, member);
        else
            dict_put(value, value->entries[index].key, member);
    }
    return 0;
}

int secrets_decrypt(struct rendering *rendering, text_decrypter *decrypt, struct value *input, struct value **ret,
                    struct err *err)
{
    rendering->is_secret = true;
    if (decrypt_within(rendering, decrypt, &input, 0, err) < 0)
        return -1;
    *ret = input;
    return 0;
}

struct value *secrets_setting(struct job *job, struct arena *arena, const char *name)
{
    struct invocation lookup = { "config.get", list_of_strings(arena, name, NULL), NULL, ORIGIN_STATE };
    struct err ignored = { .arena = arena };
    struct value *value = dict_get(job->opts, name);
    if (!value_truthy(value) && function_call(job, arena, &lookup, &value, &ignored) < 0)
        return NULL;
    return value_truthy(value) ? value : NULL;
}

struct value *secrets_plaintext(struct arena *arena, const void *bytes, size_t length)
{
    if (utf8_valid(bytes, length))
        return value_string_n(arena, bytes, length);
    return value_bytes(arena, bytes, length);
}
