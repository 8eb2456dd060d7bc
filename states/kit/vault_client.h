/* Talking to the Vault that the setting `vault` names. */
#pragma once

#include "states/job/job.h"

struct vault_answer {
    int status;
    struct value *content; /* the decoded JSON, or NULL */
};

/* ERR_UNAVAILABLE where only Salt's library can log in, as with tokens that the master issues. */
int vault_check_settings(const struct job *job, struct err *err);

/*
 * `path` follows /v1/, and `body` may be NULL. Any status is an answer. A server that cannot be reached is ERR_MISSING,
 * since an earlier state may yet start it.
 */
int vault_request(struct job *job, struct arena *arena, const char *method, const char *path, const struct value *body,
                  struct vault_answer *ret, struct err *err);

/* Fails, in Vault's own words, for a status that is no success. */
int vault_check_answer(const struct vault_answer *answer, struct err *err);

/* Notes each value within `data` as a secret, except such as occur anywhere by chance. */
void vault_conceal(const struct job *job, struct arena *arena, const struct value *data);
