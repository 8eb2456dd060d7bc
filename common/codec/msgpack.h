/* MessagePack. Text that is not UTF-8 is bytes, whichever way it travels. */
#pragma once

#include "common/base/buf.h"
#include "common/base/err.h"
#include "common/base/value.h"

/* One byte can stand for a value that takes dozens in memory, so the count is capped as well as the size. */
#define MSGPACK_VALUES_MAX ((size_t)8 << 20)

/* Leftover bytes are an error. Timestamps, and integers beyond 63 bits, become the strings of stand_in.h. */
int msgpack_decode(struct arena *arena, const void *bytes, size_t length, struct value **ret, struct err *err);
/* For input that nobody has vouched for yet. */
int msgpack_decode_limited(struct arena *arena, const void *bytes, size_t length, size_t values_max, struct value **ret,
                           struct err *err);

/* Objects, and what lies below VALUE_DEPTH_MAX, are written as text. */
void msgpack_encode(struct buf *out, const struct value *value);
/* The same behind its length, as in common/base/length_prefix.h. */
void msgpack_encode_prefixed(struct buf *out, const struct value *value);
/* The encoding as a bytes value. */
struct value *msgpack_bytes(struct arena *arena, const struct value *value);
