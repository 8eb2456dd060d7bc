/* Salt's serializers. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* `format` is json, yaml, toml, configparser, keyvalue or msgpack. `options` are as Salt's take them, or NULL. */
int data_serialize(struct arena *arena, const char *format, const struct value *data, const struct value *options,
                   struct value **ret, struct err *err);

/* `origin` names the text in errors. */
int data_deserialize(struct arena *arena, const char *format, const struct value *text, const char *origin,
                     struct value **ret, struct err *err);
int data_deserialize_with(struct arena *arena, const char *format, const struct value *text,
                          const struct value *options, const char *origin, struct value **ret, struct err *err);
