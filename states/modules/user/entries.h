/* An account's own lines in the local account files, such as /etc/passwd and /etc/shadow. */
#pragma once

#include "common/base/value.h"
#include "states/host/host.h"

/* The fields that pinch reads, by their place in a line. */
enum entry_field {
    ENTRY_NAME = 0,
    ENTRY_ID = 2,
    PASSWD_GID = 3,
    PASSWD_HOME = 5,
    PASSWD_SHELL = 6,
    GSHADOW_ADMINISTRATORS = 2,
    GROUP_MEMBERS = 3, /* also of gshadow */
};

/* `file` is a name in /etc. A missing file has no lines. */
int entries_read(struct arena *arena, const char *file, struct value **ret, struct err *err);
/* Empty for a field that the line lacks. */
const char *entry_field(struct arena *arena, const char *line, enum entry_field field);
/* The lines that have this text in that field. */
struct value *entries_with(struct arena *arena, const struct value *lines, enum entry_field field, const char *text);

/* Whether a line of group or gshadow names the user, and that line without the user. */
bool entry_lists_user(struct arena *arena, const char *line, const char *user);
const char *entry_without_user(struct arena *arena, const char *line, const char *user);

/*
 * Makes the account's lines those of `lines`, a dict of file names to lists, under the lock of the shadow tools. The
 * first file is passwd or group. All other lines stay as they are.
 */
int entries_replace(struct host *host, const char *name, const struct value *lines, struct err *err);
