/* Inside the policy: the rules in force. They are kept apart from a job's settings, which a template can change. */
#pragma once

#include "states/host/policy/policy.h"

struct rules {
    struct arena *arena;
    const char *path; /* of the policy file, whether or not there is one */
    bool present;
    bool is_empty;

    const struct value *denied;
    const struct value *allowed; /* NULL for all */
    const struct value *protected_paths;
    struct sandbox min_sandbox;
    bool no_python;

    const struct value *salt;      /* Salt's own lists, by the name of the setting */
    const struct value *own_files; /* what pinch writes without asking the gate, so a link there would lead around it */
    const struct value *secrets;   /* paths that a strict sandbox hides */
};

const struct rules *policy_rules(void);

/* Logs the refusal, and makes it the error. The text follows "The host's policy". */
PRINTF_LIKE(2, 3) int policy_refuse(struct err *err, const char *format, ...);

/* The files of Salt's that are not named as the module in them is, and that module or NULL. */
struct value *policy_module_files(struct arena *arena);
const char *policy_module_in_file(const char *file);
