/* The texts of file.append, file.prepend and file.blockreplace: given in the state, or by `source` and `sources`. */
#pragma once

#include "states/core/plan.h"
#include "states/kit/source/source.h"

struct text_sources {
    const char *source;
    const char *source_hash;
    struct value *sources;
    struct value *source_hashes;
    struct source_template template;
};

extern const struct param text_source_params[7];

/* One rendered text for each source; an empty list when there is none. */
int text_sources_read(struct plan *plan, const struct text_sources *from, struct value **ret, struct err *err);

/* YAML reads an unquoted line `a: b` as a mapping. Fails for one in `texts`, which is one value or a list. */
int texts_refuse_mapping(const char *argument, const struct value *texts, struct err *err);
