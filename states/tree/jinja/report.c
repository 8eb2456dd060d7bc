/* A failure, with its place and the way that the render took there. */
#include "states/tree/jinja/runtime.h"

#define FRAMES_SHOWN_MAX 10

struct value *jinja_report(struct jinja *jinja, const char *heading, const char *text)
{
    struct buf out = { .arena = jinja->lasting };
    const struct source_text *source = &jinja->template->source;
    buf_printf(&out, "%s %s; line %u of %s", heading, text, jinja->line, source->name);
    report_source_line(&out, jinja->rendering, source, jinja->line);

    unsigned count = 0;
    for (const struct frame *frame = jinja->frames; frame; frame = frame->outer) {
        if (++count < FRAMES_SHOWN_MAX || !frame->outer)
            buf_printf(&out, "\n%s from line %u of %s", frame->verb, frame->line, frame->template->source.name);
        else if (count == FRAMES_SHOWN_MAX)
            buf_add_text(&out, "\n...");
    }
    err_record(jinja->err, ERR_FAILED, "%s", buf_text(&out));
    return NULL;
}

struct value *jinja_fail(struct jinja *jinja, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(jinja->lasting, format, arguments);
    va_end(arguments);
    return jinja_report(jinja, "Jinja error:", text);
}

struct value *jinja_fail_on_cause(struct jinja *jinja)
{
    return jinja_fail(jinja, "%s", jinja_conceal(jinja, jinja->cause.text));
}

const char *jinja_conceal(struct jinja *jinja, const char *text)
{
    return report_conceal(jinja->rendering, &jinja->template->source, text);
}
