/* Salt's filters that encode, hash and respell text. */
#include <inttypes.h>

#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/codec/base64.h"
#include "common/crypto/digest.h"
#include "common/crypto/random.h"
#include "common/fs/path.h"
#include "common/text/shell.h"
#include "states/tree/jinja/filters/filters.h"

static struct value *filter_base64_encode(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf out = { .arena = jinja->arena };
    base64_encode(&out, arg[0]->text, arg[0]->length);
    if (!jinja_afford(jinja, out.length, 1))
        return NULL;
    return buf_value(&out);
}

static struct value *filter_base64_decode(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf out = { .arena = jinja->arena };
    if (!base64_decode(&out, arg[0]->text, arg[0]->length))
        return jinja_fail(jinja, "base64_decode(): the text is not base64");
    if (utf8_valid(out.data, out.length))
        return buf_value(&out);
    return value_bytes(jinja->arena, out.data, out.length);
}

static struct value *digest_of(struct jinja *jinja, const char *name, const char *bytes, size_t length)
{
    const char *hex;
    if (digest_bytes(jinja->arena, name, bytes, length, &hex, &jinja->cause) < 0)
        return jinja_fail_on_cause(jinja);
    return value_string(jinja->arena, hex);
}

static struct value *filter_digest(struct jinja *jinja, struct value **arg, int hex_length)
{
    return digest_of(jinja, digest_name_for_length((size_t)hex_length), arg[0]->text, arg[0]->length);
}

static struct value *filter_hmac(struct jinja *jinja, struct value **arg, int verifies)
{
    struct value *mac;
    struct buf encoded = { .arena = jinja->arena };
    if (digest_hmac(jinja->arena, "sha256", arg[1], arg[0], &mac, &jinja->cause) < 0)
        return jinja_fail_on_cause(jinja);
    if (!verifies)
        return value_string(jinja->arena, text_hex(jinja->arena, mac->text, mac->length));
    base64_encode(&encoded, mac->text, mac->length);
    return value_bool(value_is_text(arg[2], encoded.data));
}

/* Version 5, in the namespace that Salt chose. */
static struct value *filter_uuid(struct jinja *jinja, struct value **arg, int variant)
{
    static const char space[] = "\x91\x63\x3E\xBF\x1C\x86\x5E\x33\x93\x5A\x28\x06\x1F\x4B\x48\x0E";
    struct buf named = { .arena = jinja->arena };
    buf_add(&named, space, sizeof space - 1);
    buf_add(&named, arg[0]->text, arg[0]->length);
    const char *hex = value_text(digest_of(jinja, "sha1", named.data, named.length));
    if (!hex)
        return NULL;
    char layout = "89ab"[(hex[16] <= '9' ? hex[16] - '0' : hex[16] - 'a' + 10) % 4];
    return value_printf(jinja->arena, "%.8s-%.4s-5%.3s-%c%.3s-%.12s", hex, hex + 8, hex + 13, layout, hex + 17,
                        hex + 20);
}

static struct value *filter_random_hash(struct jinja *jinja, struct value **arg, int variant)
{
    if (arg[0]->integer < 0)
        return jinja_fail(jinja, "random_hash(): 'size' cannot be negative");
    const char *number = arena_printf(jinja->arena, "%" PRIu64, random_below(NULL, (uint64_t)arg[0]->integer + 1));
    return digest_of(jinja, value_truthy(arg[1]) ? arg[1]->text : "md5", number, strlen(number));
}

static struct value *filter_random_str(struct jinja *jinja, struct value **arg, int variant)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    struct buf out = { .arena = jinja->arena };
    if (!jinja_afford(jinja, (uint64_t)arg[0]->integer, 1) || !jinja_spend(jinja, (size_t)arg[0]->integer * 8))
        return NULL;
    while (out.length < (size_t)arg[0]->integer)
        buf_add_char(&out, alphabet[random_below(NULL, sizeof alphabet - 1)]);
    return buf_value(&out);
}

static struct value *filter_to_bytes(struct jinja *jinja, struct value **arg, int variant)
{
    struct arguments arguments = { .positional = list_new(jinja->arena) };
    if (arg[0]->type == V_BYTES)
        return arg[0];
    if (!value_is_none(arg[1]))
        list_add(arguments.positional, arg[1]);
    return jinja_apply(jinja, jinja_method(arg[0], "encode"), arg[0], &arguments);
}

static struct value *filter_quote(struct jinja *jinja, struct value **arg, int variant)
{
    if (value_truthy(arg[0]) && arg[0]->type != V_STRING)
        return jinja_fail(jinja, "quote(): 'txt' must be str, not %s", value_type_name(arg[0]));
    return value_string(jinja->arena, shell_quote(jinja->arena, value_truthy(arg[0]) ? arg[0]->text : ""));
}

static struct value *filter_skip(struct jinja *jinja, struct value **arg, int variant)
{
    return value_string(jinja->arena, "");
}

static struct value *filter_contains_whitespace(struct jinja *jinja, struct value **arg, int variant)
{
    bool found = false;
    for (size_t offset = 0; !found && offset < arg[0]->length;)
        found = character_is_space(str_next(arg[0], &offset));
    return value_bool(found);
}

/* A capital starts a word after a small letter, and also before one: getHTTPReply. */
static struct value *filter_to_snake_case(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf out = { .arena = jinja->arena };
    uint32_t previous = 0;
    for (size_t offset = 0; offset < arg[0]->length;) {
        uint32_t character = str_next(arg[0], &offset);
        size_t ahead = offset;
        if (out.length > 0 && character_is_upper(character) &&
            (character_is_lower(previous) || character_is_lower(str_next(arg[0], &ahead))))
            buf_add_char(&out, '_');
        utf8_add(&out, character);
        previous = character;
    }
    return str_recase(jinja->arena, buf_value(&out), CASE_LOWER);
}

static struct value *filter_to_camelcase(struct jinja *jinja, struct value **arg, int variant)
{
    struct buf out = { .arena = jinja->arena };
    const struct value *words = text_split(jinja->arena, arg[0]->text, "_");
    LIST_EACH (word, words) {
        bool is_capitalized = word_index > 0 || arg[1]->boolean;
        buf_add_text(&out, (is_capitalized ? str_recase(jinja->arena, word, CASE_CAPITALIZED) : word)->text);
    }
    return buf_value(&out);
}

/* No later part can leave the first: its leading slashes and ".." are dropped. */
static struct value *filter_path_join(struct jinja *jinja, struct value **arg, int variant)
{
    struct arena *arena = jinja->arena;
    struct buf path = { .arena = arena };
    LIST_EACH (part, arg[0]) {
        if (!value_text(part)) {
            if (jinja_defined(jinja, part))
                return jinja_fail(jinja, "path_join(): expected str, not %s", value_type_name(part));
            return NULL;
        }
        const char *text = path_normal(arena, part->text);
        if (part_index > 0) {
            text = text_replace(arena, text + strspn(text, "/"), "\\", "/");
            while (text_starts_with(text, "../") || text_equal(text, ".."))
                text += 2 + (text[2] == '/');
        }
        if (part_index > 0 && path.data[path.length - 1] != '/')
            buf_add_char(&path, '/');
        buf_add_text(&path, *text ? text : ".");
        if (!jinja_afford(jinja, path.length, 1))
            return NULL;
    }
    return value_string(arena, path_normal(arena, buf_text(&path)));
}

static const struct builtin encoding_filters[] = {
    BUILTIN("base64_encode", filter_base64_encode, "instr: str"),
    BUILTIN("base64_decode", filter_base64_decode, "instr: str"),
    VARIANT("md5", filter_digest, 32, "instr: str"),
    VARIANT("sha1", filter_digest, 40, "instr: str"),
    VARIANT("sha256", filter_digest, 64, "instr: str"),
    VARIANT("sha512", filter_digest, 128, "instr: str"),
    VARIANT("hmac", filter_hmac, true, "string: str, shared_secret: str, challenge_hmac: str"),
    VARIANT("hmac_compute", filter_hmac, false, "string: str, shared_secret: str"),
    BUILTIN("uuid", filter_uuid, "val: str"),
    BUILTIN("random_hash", filter_random_hash, "size: int, hash_type: str=None"),
    BUILTIN("rand_str", filter_random_hash, "size: int, hash_type: str=None"),
    BUILTIN("random_str", filter_random_str, "size: int"),
    BUILTIN("to_bytes", filter_to_bytes, "s: str, encoding: str=None, errors: str='strict'"),
    BUILTIN("quote", filter_quote, "txt"),
    BUILTIN("skip", filter_skip, "data: any"),
    BUILTIN("contains_whitespace", filter_contains_whitespace, "text: str"),
    BUILTIN("to_snake_case", filter_to_snake_case, "camel_input: str"),
    BUILTIN("to_camelcase", filter_to_camelcase, "snake_input: str, uppercamel: flag=False"),
    BUILTIN("path_join", filter_path_join, "*parts, use_posixpath: flag=False"),
};
REGISTER_FILTERS(encoding_filters);
