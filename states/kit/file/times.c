/* Reading the times that a file shall have, and comparing a file's with them. */
#include "states/kit/file/times.h"

#include <math.h>

#include "common/base/text.h"

#define SECONDS_MAX 1e15

const struct param times_params[] = {
    PARAM(times_args, atime, P_ANY, .doc = "The time of access in seconds since 1970; by default now."),
    PARAM(times_args, mtime, P_ANY, .doc = "The time of modification likewise."),
};

static bool parse_time(const struct value *given, struct timespec *ret)
{
    double seconds;
    *ret = (struct timespec){ .tv_nsec = UTIME_NOW };
    if (value_is_none(given))
        return true;
    if (!value_number(given, &seconds) && !(value_text(given) && text_to_float(given->text, &seconds)))
        return false;
    if (!(fabs(seconds) < SECONDS_MAX))
        return false;
    *ret = (struct timespec){ (time_t)floor(seconds), (long)((seconds - floor(seconds)) * 1e9) };
    return true;
}

int times_parse(const struct times_args *args, struct timespec ret[2], struct err *err)
{
    if (!parse_time(args->atime, &ret[0]) || !parse_time(args->mtime, &ret[1]))
        return err_set_kind(err, ERR_USAGE, "atime and mtime must be integers");
    return 0;
}

/* Filesystems round to their own precision, so whole seconds count. */
bool times_are_met(const struct timespec times[2], const struct stat *status)
{
    bool any_access = times[0].tv_nsec == UTIME_NOW;
    bool any_modification = times[1].tv_nsec == UTIME_NOW;
    return !(any_access && any_modification) && (any_access || times[0].tv_sec == status->st_atime) &&
           (any_modification || times[1].tv_sec == status->st_mtime);
}
