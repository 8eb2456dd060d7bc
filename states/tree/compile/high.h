/*
 * High data, in the shape that state.show_sls prints: for each ID a body that maps a state module to a list of its
 * function and one-key arguments, beside __sls__ and __env__. `__extend__` and `__exclude__` are lists among the IDs.
 */
#pragma once

#include "common/base/text.h"
#include "states/tree/compile/tree.h"
#include "states/tree/render/render.h"

/* Bookkeeping among the IDs or among a body's modules. */
static inline bool high_is_internal(const struct value *key)
{
    return value_text(key) && text_starts_with(key->text, "__");
}

/* Renders SLS names or globs, given by environment, with all that they include. */
struct value *high_render(struct tree *tree, const struct value *matches);
/* The same for one file or text that is not part of the tree. */
struct value *high_render_source(struct tree *tree, const struct render_source *source);
/* Takes declarations that a caller gives as data. `name` is their SLS. It and `saltenv` may be NULL. */
struct value *high_from_data(struct tree *tree, const struct value *data, const char *name, const char *saltenv);

void high_verify(struct tree *tree, const struct value *high);

void high_apply_extend(struct tree *tree, struct value *high);
/* Turns require_in and its kin into requisites of their targets, and copies arguments for use and use_in. */
void high_apply_inverse(struct tree *tree, struct value *high);
void high_apply_exclude(struct tree *tree, struct value *high);

/* The chunks in order of declaration. They live in `arena` and share nothing with `high`. */
struct value *high_to_low(struct arena *arena, const struct value *high);
