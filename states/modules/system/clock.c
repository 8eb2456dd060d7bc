/* The system functions that tell the date and the time. */
#include <time.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "states/core/function.h"

enum clock_reading {
    READING_DATE,
    READING_TIME,
    READING_BOTH
};

struct clock_args {
    const char *utc_offset;
};

static const struct param clock_params[] = {
    PARAM(clock_args, utc_offset, P_STRING, .doc = "Such as \"'-0500'\", in quotes. Without it, local time."),
};

static int offset_seconds(const char *offset, time_t *ret, struct err *err)
{
    const char *digits = offset + (*offset == '+' || *offset == '-');
    int64_t number;
    if (strlen(digits) != 4 || strspn(digits, "0123456789") != 4 || !text_to_int(digits, 10, &number))
        return err_set_kind(err, ERR_USAGE, "Invalid UTC offset %s: give four digits in quotes, as \"'-0500'\"",
                            offset);
    time_t minutes = (number / 100 * 60) + (number % 100);
    *ret = (*offset == '-' ? -minutes : minutes) * 60;
    return 0;
}

static int system_clock(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static const char *const formats[] = {
        [READING_DATE] = "%a %m/%d/%Y",
        [READING_TIME] = "%I:%M:%S %p",
        [READING_BOTH] = "%Y-%m-%d %H:%M:%S",
    };
    const struct clock_args *args = bound;
    const char *format = formats[call->function->variant];
    double now = clock_wall_seconds();
    if (!args->utc_offset) {
        *ret = value_string(call->arena, clock_format_local(call->arena, format, now));
        return 0;
    }
    time_t offset = 0;
    if (offset_seconds(args->utc_offset, &offset, err) < 0)
        return -1;
    *ret = value_string(call->arena, clock_format_utc(call->arena, format, now + (double)offset));
    return 0;
}

static const struct function clock_functions[] = {
    { "system.get_system_date", system_clock, SIGNATURE(clock_args, clock_params), .variant = READING_DATE,
      .doc = "Return the date." },
    { "system.get_system_time", system_clock, SIGNATURE(clock_args, clock_params), .variant = READING_TIME,
      .doc = "Return the time of day." },
    { "system.get_system_date_time", system_clock, SIGNATURE(clock_args, clock_params), .variant = READING_BOTH,
      .doc = "Return the date and the time." },
};
REGISTER_FUNCTIONS(clock_functions);
