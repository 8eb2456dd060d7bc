/* The files that give the kernel its settings at boot. */
#pragma once

#include "states/kit/edit/document.h"

struct sysctl_line {
    const char *name;  /* as written, without the "-" that makes a failure harmless */
    const char *value; /* stripped */
    size_t value_at;
};

/* False for a line that sets nothing. */
bool sysctl_line_at(struct document *config, size_t index, struct sysctl_line *ret);

/* Gives every line of the setting this value, or adds one. Returns whether the file had one. */
bool sysctl_persist(struct document *config, const char *name, const char *value);

struct sysctl_override {
    const char *path; /* NULL when there is none */
    const char *value;
};

/* The last line for the setting in the files that are read after `config` at boot. */
int sysctl_find_override(struct arena *arena, const char *config, const char *name, struct sysctl_override *ret,
                         struct err *err);
