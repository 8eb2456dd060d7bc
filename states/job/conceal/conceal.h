/* Keeping secrets out of what a job reports. The job itself works with the real values throughout. */
#pragma once

#include "states/job/job.h"

/* Each notes secrets for results and the log, unless `pillar_mask_output` is off. */
void conceal_secret(const struct job *job, const char *secret);
/* The values under keys that name a secret. */
void conceal_pillar(const struct job *job, const struct value *pillar);
void conceal_decrypted(const struct job *job, const char *plaintext, size_t length);

/* Whether a key, or the name of a setting in a file, says that this value is a secret. */
bool conceal_key_holds_secret(const char *key, size_t length, const char *value);

/* Each gives its argument with the secrets masked, and leaves the argument as it is. */
const char *concealed_text(struct arena *arena, const char *text);
/* A state's key: module, ID, name and function. */
const char *concealed_tag(struct arena *arena, const char *tag);
/* State results or other data. Keys that masking makes equal get a number. */
struct value *concealed(struct arena *arena, struct value *data);
