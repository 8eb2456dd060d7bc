/* The system calls that a sandbox refuses. */
#pragma once

#include <linux/filter.h>
#include <seccomp.h>

#include "common/base/err.h"

enum filter_kind {
    FILTER_DEFAULT,
    FILTER_ISOLATED,        /* also those that would reach past new namespaces */
    FILTER_NO_UNIX_SOCKETS, /* and these, where nothing else can keep them from outside processes */
};

DEFINE_CLEANUP(scmp_filter_ctx, seccomp_release);

/* Rules to add to or to load. They never set no_new_privs. NULL on failure. */
scmp_filter_ctx filter_new(enum filter_kind kind, struct err *err);

/* Root in a user namespace of its own reaches much more of the kernel. */
int filter_refuse_user_namespaces(scmp_filter_ctx filter, struct err *err);

/* The default rules, compiled once for all commands. NULL when we may not load them. */
const struct sock_fprog *filter_default(void);

/* One system call, and false on a kernel without seccomp. */
bool filter_load(const struct sock_fprog *program);
