/* What the functions that ask the host share with those that only calculate. */
#pragma once

#include "common/net/ip.h"

/* As in Salt, a `cidr` that is no network, such as 10.0.0.1/8, holds nothing and is logged. */
bool network_holds(const char *cidr, const struct ip *ip);
