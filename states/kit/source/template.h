/* Keeping a template from being replaced by its own output. */
#pragma once

#include "states/kit/source/source.h"

/* Fails if `target`, located with `flags`, is by any name the template itself, and `output` would change it. */
int source_spare_template(struct arena *arena, const struct source_file *template, const char *target, unsigned flags,
                          const struct value *output, struct err *err);
