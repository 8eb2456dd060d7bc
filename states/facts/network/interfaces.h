/* The host's network interfaces, as network.interfaces reports them. */
#pragma once

#include "common/base/value.h"

/* Name to { up, hwaddr, inet, inet6, secondary }. Empty when the kernel will not say. */
struct value *interfaces_read(struct arena *arena);

/* The records of one interface's addresses of AF_INET or AF_INET6, secondary ones last. */
struct value *interface_records(struct arena *arena, const struct value *interface, int family);

/* All addresses of a family as text, in numerical order and each once. */
struct value *interfaces_addresses(struct arena *arena, const struct value *interfaces, int family);

/* The names that DNS gives for the host's addresses, sorted. */
struct value *interfaces_names(struct arena *arena);

/* The main table's routes of a family, as network.routes reports them. */
struct value *routes_read(struct arena *arena, int family, bool only_default);
