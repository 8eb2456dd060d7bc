/* What decodes must encode, in each style, to text that decodes to the same. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/json.h"
#include "common/codec/yaml.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct err err = { .arena = arena };
    struct value *value, *again;
    const char *text = arena_copy(arena, data, size);
    if (json_decode(arena, text, size, "input", &value, &err) < 0 &&
        yaml_decode(arena, text, size, "input", &value, &err) < 0)
        return 0;
    /* Pairs come back as lists, and a NaN equals nothing. */
    bool is_comparable = !memchr(text, '!', size) && !strstr(value_repr(arena, value), "nan");
    for (enum yaml_style style = YAML_STYLE_BLOCK; style <= YAML_STYLE_MIXED; style++) {
        struct buf out = { .arena = arena };
        if (yaml_encode(&out, value, &(struct yaml_format){ .style = style, .aliases = true }, &err) < 0)
            abort();
        if (is_comparable &&
            (yaml_decode(arena, out.data, out.length, "output", &again, &err) < 0 || !value_equal(value, again)))
            abort();
    }
    return 0;
}
