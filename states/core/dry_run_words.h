/* Keywords that ask for a trial, such as a dry run. One that is passed over would make the run a real one. */
#pragma once

#include "states/core/params.h"

/* The option that the keyword spells, or comes close to: "test", "rehearse" or "mock". Otherwise NULL. */
const char *trial_meant_by(struct arena *arena, const char *keyword);

/*
 * The first of `keywords` that is true, asks for a trial and is no key of `declared`; or NULL. Other values are left
 * alone, so that `text=x` is not taken for a misspelling.
 */
const char *trial_among(struct arena *arena, const struct value *keywords, const struct value *declared);

/* The signature's named rows and their aliases, as keys. */
struct value *trial_declared(struct arena *arena, const struct signature *signature);
