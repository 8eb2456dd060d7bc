/* Short-lived copies of sources for a tool. The file cache is closed to other users, and ssh wants a private file. */
#pragma once

#include "states/job/job.h"

struct loan {
    struct job *job;
    struct arena *arena;
    const char *saltenv;
    const char *user; /* who gets the copies; NULL for ourselves */
    struct value *paths;
};

/* Gives the path of a copy for a salt:// source, and any other source as it is. */
int loan_file(struct loan *loan, const char *source, const char **ret, struct err *err);
/* Gives the path of a file that holds the text. */
int loan_text(struct loan *loan, const struct value *text, const char **ret, struct err *err);
/* Removes the copies. */
void loan_end(struct loan *loan);

#define AUTO_LOAN __attribute__((cleanup(loan_end)))
