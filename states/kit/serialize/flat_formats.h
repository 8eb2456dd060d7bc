/* The serializers that have no codec of their own. Each has the shape of data_serialize's rows. */
#pragma once

#include "common/base/buf.h"
#include "common/base/err.h"
#include "common/base/value.h"

int configparser_write(struct buf *out, const struct value *data, const struct value *options, struct err *err);
int configparser_read(struct arena *arena, const struct value *text, const struct value *options, const char *origin,
                      struct value **ret, struct err *err);

int keyvalue_write(struct buf *out, const struct value *data, const struct value *options, struct err *err);
int keyvalue_read(struct arena *arena, const struct value *text, const struct value *options, const char *origin,
                  struct value **ret, struct err *err);

/* Laid out as by Python's toml package. */
int toml_write(struct buf *out, const struct value *data, const struct value *options, struct err *err);
