/* The files of the host as they would be if the stages so far had been undone. Nothing here changes anything. */
#pragma once

#include "states/modules/pinch/trace.h"

struct view_rename;

struct view {
    struct arena *arena;
    struct value *restored;      /* by the path that each has on the host today */
    struct view_rename *renames; /* those that would have been undone, the earliest first */
};

enum view_source {
    VIEW_HOST,       /* it is as on the host */
    VIEW_ATTRIBUTES, /* only its content is */
    VIEW_RESTORED,
};

struct view view_new(struct arena *arena);

/* Where what the view has at `path` lies on the host. */
const char *view_real_path(const struct view *view, struct arena *arena, const char *path);
/* Returns an enum view_source, or -1. */
int view_look(const struct view *view, struct arena *arena, const char *path, bool whole, struct snapshot *ret,
              struct err *err);
bool view_is_empty(const struct view *view, struct arena *arena, const char *folder);

void view_restore(struct view *view, const struct trace *trace);
void view_rename_back(struct view *view, const struct rename *rename);
