/* Asking the kernel for its links, addresses and routes. */
#pragma once

#include <sys/socket.h>

#include <linux/rtnetlink.h>

#include "common/base/err.h"
#include "common/base/value.h"

typedef void netlink_reader(void *context, const struct nlmsghdr *message);

/* Hands each object of the answer to `reader`. */
int netlink_dump(struct arena *arena, uint16_t request_type, int family, netlink_reader *reader, void *context,
                 struct err *err);

/* An attribute's bytes, or NULL. Attributes follow a fixed part of `header_size` bytes. */
struct value *netlink_attribute(struct arena *arena, const struct nlmsghdr *message, size_t header_size, int type);

const char *netlink_address(struct arena *arena, int family, const void *bytes);
const char *netlink_netmask(struct arena *arena, unsigned prefix_length);
