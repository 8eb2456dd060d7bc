/* The groups of core grains. None fails: what cannot be learned is left out. */
#pragma once

#include "states/facts/grains/grains.h"

typedef void grains_group(struct job *job, struct value *grains);

grains_group grains_os, grains_osarch;
grains_group grains_kernel, grains_kernel_parameters, grains_init, grains_systemd, grains_selinux, grains_machine_id;
grains_group grains_minion, grains_account, grains_locale;
grains_group grains_cpu, grains_memory, grains_firmware, grains_gpus, grains_storage, grains_lvm;
grains_group grains_virtual;
grains_group grains_host_name, grains_host_addresses, grains_fqdns, grains_interfaces, grains_gateways, grains_dns;

/* For a group that builds on another: the host's own answer, whatever static grains say. */
struct value *core_grain(struct job *job, const char *name);

/* A small file without the whitespace around it, or NULL. NULs become spaces. */
const char *probe_file(struct arena *arena, const char *path);
/* Its lines, or NULL. */
struct value *probe_lines(struct arena *arena, const char *path);
bool probe_exists(const char *path);

/* A program in the system's folders, or NULL. PATH plays no part, as it may lead to a mount that hangs. */
const char *probe_tool(struct arena *arena, const char *program);
/* What such a program printed; NULL when it is missing, fails or takes too long. `command` is split at spaces. */
const char *probe_run(struct job *job, const char *command);

/* Logs that a question got no answer. The group that asked it is left out whole, since it could only guess. */
void probe_failed(struct job *job, const char *cause);
unsigned probe_failure_count(struct job *job);
