/* Home folders: making one as useradd does, and taking back what the shadow tools did to one. */
#pragma once

#include "states/host/effect.h"

/* A folder that useradd makes, by its path. The value is true, or null. */
extern const struct kind home_kind;
/* A home folder that usermod moves, by its old path, with the new one as `to` in `where`. The value is where it is. */
extern const struct kind home_move_kind;

/* A setting of /etc/default/useradd. */
const char *useradd_default(struct arena *arena, const char *key, const char *fallback);

/* Makes the missing folder for a user of user_info, with the mode of login.defs and the files of the skeleton. */
int home_create(struct host *host, const struct value *user, const char *home, struct err *err);

struct effect *home_move_effect(struct arena *arena, const char *from, const char *to);
