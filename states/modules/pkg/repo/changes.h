/* Editing the source files so that the entries which a state names are as it asks, and no others change. */
#pragma once

#include "states/modules/pkg/repo/sources.h"

struct apt_request {
    struct value *files;     /* from apt_files_read */
    struct apt_source named; /* options that it does not have stay as they are */
    struct document *file;   /* for a new source */
    bool belongs_in_file;    /* entries in other files move there */
    bool is_untrusted;       /* a `trusted` that is true must go */
};

/* The source that stands best for `named`, or NULL. */
const struct apt_source *apt_find_source(const struct value *files, const struct apt_source *named);

int apt_enable(const struct apt_request *request, struct err *err);
int apt_disable(const struct apt_request *request, struct err *err);
/* `native` is dpkg's architecture. It is only read when `named` lists architectures. */
void apt_remove(const struct value *files, const struct apt_source *named, const char *native);
