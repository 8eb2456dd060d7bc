/* The host's network interfaces, as network.interfaces reports them. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

/* Name to { up, hwaddr, inet, inet6, secondary }. */
int interfaces_read(struct arena *arena, struct value **ret, struct err *err);

/* The records of one interface's addresses of AF_INET or AF_INET6, secondary ones last. */
struct value *interface_records(struct arena *arena, const struct value *interface, int family);

/* All addresses of a family as text, in numerical order and each once. */
struct value *interfaces_addresses(struct arena *arena, const struct value *interfaces, int family);

/* The names that DNS gives for the host's addresses, sorted. */
struct value *interfaces_names(struct arena *arena, const struct value *interfaces);

/* Adds the main table's routes of a family to the list, as network.routes reports them. */
int routes_read(struct value *routes, int family, bool only_default, struct err *err);
