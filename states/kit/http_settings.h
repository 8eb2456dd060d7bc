/* What the minion's settings say of every web request: its proxy, trusted roots, time limits and size. */
#pragma once

#include "common/net/http.h"

struct http_request http_request_by_settings(struct arena *arena, const struct value *opts, const char *url);
