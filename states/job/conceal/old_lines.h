/* A secret that is being replaced is in no pillar any more. Only its place on a diff's `-` line gives it away. */
#pragma once

#include "common/base/arena.h"

/* Stands for a secret. No UTF-8 text has this byte, while a file may well have a row of stars. */
#define SECRET_MARK "\xFF"

/* Takes a diff whose known secrets are marked, and marks those that they replace. */
const char *old_lines_mark(struct arena *arena, const char *text);
