/* Two minions under one id would run every job twice. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/*
 * Fails when another pinch daemon or a salt-minion runs with these settings. Leaves the record that keeps salt-minion
 * from starting. `ret` holds the lock, or is -1.
 */
int single_instance_claim(const struct value *opts, int *ret, struct err *err);
void single_instance_release(const struct value *opts);

/* The same check alone, for before a daemon leaves its terminal. */
int single_instance_check(const struct value *opts, struct err *err);

/* Where that record is. */
const char *single_instance_record_path(struct arena *arena, const struct value *opts);
