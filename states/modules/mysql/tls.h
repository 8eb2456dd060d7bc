/* What an account requires of its connections, which a grant's `ssl_option` sets. */
#pragma once

#include "states/modules/mysql/server.h"

/* Plans nothing if the account is as `options` says, or they ask for nothing. `account` is mysql_server_account's. */
int mysql_plan_tls(struct plan *plan, const struct mysql_login *login, const struct value *account,
                   const struct value *options, struct err *err);
