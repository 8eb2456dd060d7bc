/* Collecting what the doctor's checks find. */
#include "agent/cli/doctor/doctor.h"

void found_fault(struct examination *exam, enum health health, const char *check, const char *detail,
                 const char *remedy)
{
    static const char *const names[] = { "ok", "warning", "problem" };
    struct value *finding = dict_new(exam->arena);
    dict_set_string(finding, "check", check);
    dict_set_string(finding, "status", names[health]);
    dict_set_string(finding, "detail", detail);
    dict_set_string(finding, "remedy", remedy);
    list_add(exam->findings, finding);
    if (health > exam->worst)
        exam->worst = health;
}

void found_ok(struct examination *exam, const char *check, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    found_fault(exam, HEALTH_OK, check, arena_vprintf(exam->arena, format, arguments), NULL);
    va_end(arguments);
}
