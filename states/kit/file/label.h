/* SELinux labels. */
#pragma once

#include "states/host/host.h"

enum label_part {
    LABEL_USER,
    LABEL_ROLE,
    LABEL_TYPE,
    LABEL_RANGE,
    LABEL_PARTS,
};

/* In a wanted label, NULL leaves a part as it is. */
struct label {
    const char *parts[LABEL_PARTS];
};

/* A file without a label is an error. */
int label_read(struct arena *arena, const char *path, struct label *ret, struct err *err);
const char *label_text(struct arena *arena, const struct label *label);

/* With `persist`, also tells the policy through semanage, so that relabelling keeps it. */
int label_change(struct host *host, const char *path, const struct label *wanted, bool persist, struct err *err);

/* Gives a new file the label that the policy has for its name, where SELinux is in force. */
int label_restore(struct host *host, const char *path, struct err *err);
