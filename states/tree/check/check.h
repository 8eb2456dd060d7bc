/* Reading a state tree, without rendering or running any of it, for what pinch can and cannot do with it. */
#pragma once

#include "states/job/job.h"

#define CHECK_FILE_SIZE_MAX ((size_t)64 << 20)

/* From harmless to grave. */
enum check_status {
    CHECK_NATIVE,
    CHECK_UNKNOWN, /* only rendering can tell */
    CHECK_IGNORED, /* an argument without effect */
    CHECK_PYTHON,
    CHECK_MISSPELT,
    CHECK_UNSUPPORTED,
    CHECK_ERROR,
    CHECK_STATUS_COUNT,
};

extern const char *const check_status_names[CHECK_STATUS_COUNT];

struct check_report {
    struct value *findings; /* dicts of file, line, kind, name, status and maybe detail, by file and line */
    size_t counts[CHECK_STATUS_COUNT];
    size_t files, templates; /* that were read; of those, that hold Jinja */
};

/* `path` is a folder or one file. */
int check_tree(struct job *job, struct arena *arena, const char *path, struct check_report *ret, struct err *err);
