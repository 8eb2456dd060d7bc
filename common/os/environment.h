/*
 * The environment as a job sees it and hands it to its programs. What a job sets never enters our real one, where
 * variables such as LD_PRELOAD or SSLKEYLOGFILE would steer pinch itself, outside any sandbox and policy.
 */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* Or NULL. */
const char *environment_get(const char *name);

/* A new dict of strings. */
struct value *environment_all(struct arena *arena);

/* For this process and its forks. A NULL `text` unsets. */
int environment_set(const char *name, const char *text, struct err *err);
