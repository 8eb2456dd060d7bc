/* apt's deb822 format of sources, for sources.c. Lines are lists of strings without their ends. */
#pragma once

#include "states/modules/pkg/repo/sources.h"

/* Adds the file's sources to the list, as objects. */
void deb822_add_sources(struct value *sources, struct document *file);
/* The lines that take the place of the stanza of `old`, as apt_source_replace describes. */
struct value *deb822_replacement(const struct apt_source *old, const struct apt_source *first,
                                 const struct apt_source *second);
struct value *deb822_new_stanza(struct arena *arena, const struct apt_source *source);
