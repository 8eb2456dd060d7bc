/* INI files, edited in place: lines that an edit is not about keep their bytes. A NULL section is the file's head. */
#pragma once

#include "states/kit/edit/document.h"

struct ini {
    struct arena *arena; /* for what is read from the document */
    struct document *document;
    const char *separator;
    bool no_spaces; /* around the separator, in lines that are written; otherwise they follow the file */
    /* Edits add the options that they removed or shortened though the lines below may be options of their own. */
    struct value *ambiguous;
};

/* The head's options, then a dict of options for each section. All values are strings. */
struct value *ini_parse(const struct ini *ini);

/* Does nothing for a section that is there. */
void ini_add_section(const struct ini *ini, const char *section);
void ini_remove_section(const struct ini *ini, const char *section);

/* In a section that is there. A new option takes the place of a comment that holds it. Returns whether it changed. */
bool ini_set_option(const struct ini *ini, const char *section, const char *key, const char *value);
void ini_remove_option(const struct ini *ini, const char *section, const char *key);
