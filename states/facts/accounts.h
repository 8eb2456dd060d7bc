/* Users and groups as the name service has them, in the shape of user.info, group.info and shadow.info. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"
#include "common/fs/attributes.h"

#define GECOS_FIELDS 5
extern const char *const gecos_names[GECOS_FIELDS];

/* Each gives NULL for an unknown name, and fails when the name service cannot tell. */
int user_find(struct arena *arena, const char *name, struct value **ret, struct err *err);
int group_find(struct arena *arena, const char *name, struct value **ret, struct err *err);
int shadow_find(struct arena *arena, const char *name, struct value **ret, struct err *err);

/* The same for a caller that decides nothing by an account's absence: a failure gives NULL too. */
struct value *user_info(struct arena *arena, const char *name);
struct value *group_info(struct arena *arena, const char *name);
struct value *shadow_info(struct arena *arena, const char *name);

/* In the order of the database. */
struct value *user_names(struct arena *arena);
struct value *all_groups(struct arena *arena);

/* For a group's name or number; -1 for an unknown name. */
int64_t group_number(const char *group);
/* For a file of this user's own. */
struct fs_attributes user_attributes(const struct value *user, mode_t mode);
