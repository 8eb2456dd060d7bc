/* Short-lived copies of sources for a tool. The file cache is closed to other users, and ssh wants a private file. */
#pragma once

#include "states/job/job.h"

struct user_copies {
    struct job *job;
    struct arena *arena;
    const char *saltenv;
    const char *user; /* who gets the copies; NULL for ourselves */
    struct value *paths;
};

/* Gives the path of a copy for a salt:// source, and any other source as it is. */
int user_copy_of_source(struct user_copies *copies, const char *source, const char **ret, struct err *err);
/* Gives the path of a file that holds the text. */
int user_copy_of_text(struct user_copies *copies, const struct value *text, const char **ret, struct err *err);
/* Removes the copies. */
void user_copies_remove(struct user_copies *copies);

#define AUTO_USER_COPIES __attribute__((cleanup(user_copies_remove)))
