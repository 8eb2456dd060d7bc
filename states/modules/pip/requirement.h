/* Python's requirements, such as "Django >=4.2, <5", and the order of its versions. */
#pragma once

#include "common/base/value.h"

struct requirement {
    const char *text;
    const char *name;       /* normalised; NULL for a path or a URL without one */
    const char *conditions; /* "" for any version */
    bool needs_pip;         /* it has extras or a marker, so the installed version does not tell whether it is met */
};

struct requirement requirement_parse(struct arena *arena, const char *text);
bool requirement_is_met(struct arena *arena, const struct requirement *requirement, const char *version);

/* In lower case, with a dash for each run of dots, dashes and underscores. */
const char *python_name(struct arena *arena, const char *name);
/* -1, 0 or 1, by PEP 440 and without the local parts, such as +cpu. */
int python_version_compare(struct arena *arena, const char *a, const char *b);
