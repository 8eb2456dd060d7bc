/* Running a server's own control program, as apache.signal and nginx.signal do. */
#pragma once

#include "states/core/function.h"

/* Each gives what the program said, as Salt does. Its failure is the job's, and no error. */

/* For a command that starts, stops or reloads `server`. */
int signal_tool_send(struct call *call, const char *server, const struct value *argv, struct value **ret,
                     struct err *err);
/* For one that only reports. */
int signal_tool_ask(struct call *call, const struct value *argv, struct value **ret, struct err *err);
