/* apt's sources, in one-line and deb822 files. */
#pragma once

#include "states/kit/steps.h"

#define APT_MAIN_FILE "/etc/apt/sources.list"

/* One type, URI and suite. In a deb822 file, several may share a stanza. */
struct apt_source {
    const char *type;
    const char *uri;
    const char *dist;
    struct value *comps;
    struct value *options; /* under their one-line names, such as arch and signed-by; lists are joined by commas */
    const char *comment;   /* or NULL */
    bool disabled;
    const char *native; /* of a state's source, or NULL: see apt_overlaps */

    /* Where it stands. */
    struct document *file;
    size_t first_line;
    size_t line_count;
    struct value *stanza; /* the fields, by lower-case name; NULL for a one-line source */
};

bool apt_source_parse(struct arena *arena, const char *line, struct apt_source *ret);
/* As one line. What is the same as in the line `model`, which may be NULL, keeps its spelling and spacing. */
const char *apt_source_format(struct arena *arena, const struct apt_source *source, const char *model);
/* As pkg.get_repo. */
struct value *apt_source_describe(struct arena *arena, const struct apt_source *source);
/* A copy with options of its own, and these components. */
struct apt_source apt_source_with(const struct apt_source *source, struct value *comps);
/* Whether signed-by holds the key itself, which only a stanza can. */
bool apt_source_embeds_key(const struct apt_source *source);

/* Whether apt takes sources from a file of this path. */
bool apt_reads_file(struct arena *arena, const char *path);
/* The documents of all source files, as objects by path. */
int apt_files_read(struct arena *arena, struct value **ret, struct err *err);
/* Gives the document for a path that may be new. */
int apt_file(struct value *files, const char *path, struct document **ret, struct err *err);
/* Their sources as they are now, as objects. An edit outdates the list. */
struct value *apt_sources(const struct value *files);

/* Puts up to two sources in the place of one; either may be NULL. Others that share its stanza stay as they were. */
void apt_source_replace(const struct apt_source *old, const struct apt_source *first, const struct apt_source *second);
int apt_source_add(struct document *file, const struct apt_source *source, struct err *err);
