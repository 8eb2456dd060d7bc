/* `git config` takes keys and values only as arguments. One with a secret goes in as a stand-in, which is then edited.
 */
#pragma once

#include "states/modules/git/git.h"

/* Whether the text has a URL with a login, or a secret that the job knows. Such a login is masked from then on. */
bool git_config_is_secret(const struct git *git, const char *text);

/* The values of a key, each on a line, without naming the key to git. NULL when it has none. */
int git_config_read_secret_key(const struct git *git, const char *key, const char **ret);

/* A key of git->folder, or else of the user's own settings. Its value is the list of the key's values. */
struct effect *git_config_effect(const struct git *git, const char *key, struct value *before, struct value *after);
void git_config_manages(struct plan *plan, const struct git *git, const char *key, struct value *wanted);

/* Runs `git config SCOPE ACTION -- KEY [VALUE]`. */
int git_config_write(const struct git *git, struct host *host, const struct value *words);
