/*
 * Two Python types have no value type of their own: integers beyond 63 bits, and times. Each is held as the string that
 * Python prints for it, and is told from other strings by having a spelling: the form in which it arrived. What is
 * derived from one is plain text.
 */
#pragma once

#include "common/base/value.h"

static inline bool value_is_time(const struct value *value)
{
    return value_is(value, V_STRING) && value->has_spelling && strchr(value->text, ':');
}

static inline bool value_is_big_integer(const struct value *value)
{
    return value_is(value, V_STRING) && value->has_spelling && !value_is_time(value);
}
