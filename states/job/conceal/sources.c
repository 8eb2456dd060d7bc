/* Which values are secrets. */
#include <ctype.h>
#include <strings.h>

#include "common/base/mask.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/mask_forms.h"
#include "common/codec/yaml.h"
#include "states/job/conceal/conceal.h"
#include "states/job/opts.h"

static bool is_on(const struct job *job)
{
    return opts_flag(job->opts, "pillar_mask_output");
}

/* The last word follows punctuation, or starts with a capital as in tokenTtl. */
static bool ends_in_word(const char *key, size_t length, const char *const *words)
{
    for (; *words; words++) {
        size_t size = strlen(*words);
        if (size >= length || strncasecmp(key + length - size, *words, size) != 0)
            continue;
        unsigned char before = (unsigned char)key[length - size - 1];
        if (!isalpha(before) || (islower(before) && isupper((unsigned char)key[length - size])))
            return true;
    }
    return false;
}

bool conceal_key_holds_secret(const char *key, size_t length, const char *value)
{
    static const char *const properties[] = { "ttl",     "lifetime",  "timeout",        "expiry", "expire",
                                              "expires", "age",       "days",           "length", "size",
                                              "bits",    "enabled",   "policy",         "type",   "method",
                                              "mode",    "algorithm", "encryption",     "name",   "owner",
                                              "group",   "required",  "authentication", NULL };
    static const char *const places[] = { "file", "path", "dir", "directory", NULL };
    if (!mask_names_secret(key, length) || ends_in_word(key, length, properties))
        return false;
    /* nginx's proxy_pass names a server. */
    if (length == strlen("proxy_pass") && text_starts_with(key, "proxy_pass") && strstr(value, "://"))
        return false;
    return !ends_in_word(key, length, places) ||
           !(*value == '/' || *value == '~' || text_starts_with(value, "salt://"));
}

static void note_secrets(struct arena *arena, const struct value *value, bool is_secret, unsigned depth)
{
    if (!value || depth > VALUE_DEPTH_MAX)
        return;
    if (is_secret && value_text(value)) {
        mask_add(value->text, value->length);
    } else if (is_secret && (value->type == V_INT || value->type == V_FLOAT)) {
        const char *number = value_repr(arena, value);
        mask_add(number, strlen(number));
    }
    LIST_EACH (item, value)
        note_secrets(arena, item, is_secret, depth + 1);
    DICT_EACH (pair, value) {
        const char *text = value_text(pair->value) ? pair->value->text : "";
        bool holds_secret =
            is_secret || (value_text(pair->key) && conceal_key_holds_secret(pair->key->text, pair->key->length, text));
        note_secrets(arena, pair->value, holds_secret, depth + 1);
    }
}

void conceal_secret(const struct job *job, const char *secret)
{
    if (is_on(job))
        mask_add(secret, strlen(secret));
}

void conceal_pillar(const struct job *job, const struct value *pillar)
{
    if (dict_length(pillar) == 0 || !is_on(job))
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(job->arena);
    note_secrets(scratch, pillar, false, 0);
}

void conceal_decrypted(const struct job *job, const char *plaintext, size_t length)
{
    if (!is_on(job))
        return;
    mask_add(plaintext, length);
    /* It may be a whole document, whose values templates use one by one. */
    AUTO_ARENA struct arena *scratch = arena_scratch(job->arena);
    struct err ignored = { .arena = scratch };
    struct value *document;
    if (yaml_decode(scratch, plaintext, length, "a secret", &document, &ignored) == 0)
        note_secrets(scratch, document, true, 0);
}
