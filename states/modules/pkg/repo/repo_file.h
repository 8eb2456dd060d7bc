/* The sections of dnf's .repo files, read as dnf reads them and edited line by line. */
#pragma once

#include "states/kit/steps.h"

struct repo_section {
    struct document *file;
    const char *name;
    size_t first; /* the line of its heading */
    size_t end;   /* the line after its last */
};

/* Moves on to the next one. Start with `end` at 0. */
bool repo_section_next(struct repo_section *section);
/* Its settings as text, and its `comments` as a list. */
struct value *repo_section_describe(const struct repo_section *section);

/* NULL text removes the setting. */
void repo_section_set(struct repo_section *section, const char *key, const char *text);
void repo_section_set_comments(struct repo_section *section, const struct value *comments);
/* Comments that stand apart from its settings stay. */
void repo_section_remove(struct repo_section *section);
