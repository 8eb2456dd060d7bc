/* What decodes must encode to bytes that decode again, and from then on stay the same. */
#include "common/codec/msgpack.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct err err = { .arena = arena };
    struct value *value;
    if (msgpack_decode(arena, data, size, &value, &err) < 0)
        return 0;
    const struct value *bytes = msgpack_bytes(arena, value);
    if (msgpack_decode(arena, bytes->text, bytes->length, &value, &err) < 0 ||
        !value_equal(msgpack_bytes(arena, value), bytes))
        abort();
    return 0;
}
