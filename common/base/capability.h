/* What this process may do. Ask here, never whether the uid is 0: root may lack a right, and a user may hold it. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>
#include <stdint.h>

#define CAPABILITY_BIT(capability) ((uint64_t)1 << (capability))

/* The effective set. */
uint64_t capabilities_held(void);
bool capability_held(int capability);

/* Keeps just these, also for programs that another user than root runs. Returns -1 with errno set. */
int capabilities_keep(uint64_t kept);
/* Keeps programs that run later, setuid ones too, from gaining any others. Needs CAP_SETPCAP. */
int capabilities_bound(uint64_t kept);

/* For an operation or a tool that met EPERM: the capability that it needs and we lack, as "CAP_CHOWN", or NULL. */
const char *capability_lacking_for(const char *operation);
