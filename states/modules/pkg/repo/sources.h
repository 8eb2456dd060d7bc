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

    /* Where it stands. */
    struct document *file;
    size_t first_line;
    size_t line_count;
    struct value *stanza; /* the fields, by lower-case name; NULL for a one-line source */
};

bool apt_source_parse(struct arena *arena, const char *line, struct apt_source *ret);
const char *apt_source_format(struct arena *arena, const struct apt_source *source);
/* As pkg.get_repo. */
struct value *apt_source_describe(struct arena *arena, const struct apt_source *source);

/* The documents of all source files, as objects by path. */
int apt_files_read(struct arena *arena, struct value **ret, struct err *err);
/* Gives the document for a path that may be new. */
int apt_file(struct value *files, const char *path, struct document **ret, struct err *err);
/* Their sources as they are now, as objects. An edit outdates the list. */
struct value *apt_sources(const struct value *files);

/* A source that shares its stanza leaves the others as they were. `replacement` may be NULL to remove it. */
void apt_source_replace(const struct apt_source *old, const struct apt_source *replacement);
void apt_source_add(struct document *file, const struct apt_source *source);
