/* Recording an error, and adding context to it. */
#include "common/base/err.h"

#include <string.h>

#include "common/base/capability.h"

void err_clear(struct err *err)
{
    *err = (struct err){ .arena = err->arena };
}

void err_record(struct err *err, enum err_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(err->arena, format, arguments);
    va_end(arguments);
    *err = (struct err){ .arena = err->arena, .text = text, .kind = kind };
}

void err_prepend(struct err *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *note = arena_vprintf(err->arena, format, arguments);
    va_end(arguments);
    if (err->text)
        err->text = arena_printf(err->arena, "%s: %s", note, err->text);
    else
        err->text = note;
}

void err_record_errno(struct err *err, int errnum, const char *op, const char *path)
{
    enum err_kind kind = errnum == ENOENT ? ERR_MISSING : ERR_FAILED;
    if (path)
        err_record(err, kind, "%s %s: %s", op, path, strerror(errnum));
    else
        err_record(err, kind, "%s: %s", op, strerror(errnum));
    const char *lacking = errnum == EPERM ? capability_lacking_for(op) : NULL;
    if (lacking)
        err->text = arena_printf(err->arena, "%s (pinch lacks %s)", err->text, lacking);
    err->op = arena_strdup(err->arena, op);
    err->path = path ? arena_strdup(err->arena, path) : NULL;
    err->errnum = errnum;
}
