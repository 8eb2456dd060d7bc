/* Any text must render, or fail with a message. It can import itself, and reaches no file, host or function. */
#include <sys/mman.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "states/job/upstream.h"
#include "states/tree/jinja/jinja.h"
#include "states/tree/render/render.h"
#include "tests/fuzz/fuzz.h"

#define STEPS 20000
#define SIZE ((size_t)1 << 20)

struct own_text {
    struct upstream upstream;
    int fd;
};

static int get_own_text(struct upstream *self, struct arena *arena, const char *saltenv, const char *path,
                        const char **local_path, struct err *err)
{
    if (!text_equal(path, "self"))
        return err_set_kind(err, ERR_MISSING, "no such file");
    *local_path = arena_printf(arena, "/proc/self/fd/%d", ((struct own_text *)self)->fd);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_ARENA struct arena *arena = arena_new();
    AUTO_CLOSE int fd = memfd_create("template", 0);
    if (fd < 0 || write(fd, data, size) != (ssize_t)size)
        abort();
    log_set_console_level(LEVEL_QUIET);
    struct own_text files = { .upstream.get_file = get_own_text, .fd = fd };
    struct job *job = job_new(arena, dict_new(arena), &files.upstream);
    job->grains = dict_new(arena);
    job->pillar = dict_new(arena);
    dict_set(job->pillar, "users", list_of_strings(arena, "ada", "brian", NULL));
    jinja_confine(job, STEPS, SIZE);

    struct render_source source = { .text = value_string_n(arena, (const char *)data, size), .name = "main.sls" };
    struct err err = { .arena = arena };
    struct value *result;
    if (render_text(job, arena, "jinja", &source, &result, &err) < 0 && text_is_empty(err.text))
        abort();
    err_clear(&err);
    if (jinja_survey(job, arena, source.name, source.text, true, &result, &err) < 0 && text_is_empty(err.text))
        abort();
    /* A renderer line could name a renderer that starts a program. */
    if (!strstr(source.text->text, "#!") && render_data(job, arena, &source, &result, &err) < 0 &&
        text_is_empty(err.text))
        abort();
    return 0;
}
