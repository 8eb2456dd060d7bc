/* Checking a password against what a server stores, without a login. */
#pragma once

#include "common/base/arena.h"

#define MYSQL_NATIVE_PLUGIN "mysql_native_password"
#define MYSQL_SHA2_PLUGIN "caching_sha2_password"

enum mysql_match {
    MYSQL_DIFFERS,
    MYSQL_MATCHES,
    MYSQL_CANNOT_TELL, /* for any other plugin than those two */
};

enum mysql_match mysql_password_check(struct arena *arena, const char *plugin, const char *stored,
                                      const char *password);

/* The text that the server's HEX() stands for. */
const char *mysql_unhex(struct arena *arena, const char *hex);
