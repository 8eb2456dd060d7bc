/* Asking the helper, and answering it until its own answer comes. */
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/codec/msgpack.h"
#include "common/crypto/digest.h"
#include "states/facts/grains/grains.h"
#include "states/facts/pillar.h"
#include "states/python/helper.h"

const char *const python_kind_names[] = {
    [NAME_FUNCTION] = "modules",   [NAME_STATE] = "states",   [NAME_RENDERER] = "renderers",
    [NAME_RETURNER] = "returners", [NAME_BEACON] = "beacons",
};

static const char *const error_kinds[] = {
    [ERR_FAILED] = "failed",   [ERR_USAGE] = "usage",   [ERR_UNAVAILABLE] = "unavailable",
    [ERR_MISSING] = "missing", [ERR_DENIED] = "denied",
};

/* Digests of what the running helper holds, so that only a change is sent again. */
struct told {
    unsigned generation;
    bool must_reload;
    char opts[65], grains[65], pillar[65];
};

static struct told told;

void python_forget_modules(void)
{
    told.must_reload = true;
}

static void add_if_new(struct value *news, const char *name, struct value *value, char digest[static 65])
{
    if (!value)
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(news->arena);
    const struct value *bytes = msgpack_bytes(scratch, value);
    const char *now = digest_sha256(scratch, bytes->text, bytes->length);
    if (!text_equal(now, digest))
        dict_set(news, name, value);
    memcpy(digest, now, 65);
}

static int send_with_news(struct job *job, struct arena *arena, struct value *message, struct err *err)
{
    if (told.generation != helper_generation())
        told = (struct told){ .generation = helper_generation() };
    struct value *news = dict_child(message, "world");
    add_if_new(news, "opts", job->opts, told.opts);
    add_if_new(news, "grains", job->grains, told.grains);
    add_if_new(news, "pillar", job->pillar, told.pillar);
    dict_set_bool(news, "reload", told.must_reload);
    told.must_reload = false;
    return helper_send(arena, message, err);
}

static int answer(struct job *job, struct arena *arena, const struct value *request, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    unsigned generation = helper_generation();
    struct err failure = { .arena = scratch };
    struct value *reply = dict_new(scratch);
    struct value *value = value_null();
    bool served = python_serve(job, scratch, request, &value, &failure) == 0;
    if (helper_generation() != generation)
        return err_set(err, "%s",
                       served ? dict_text(value, "comment", "the Python helper ended meanwhile") : failure.text);
    dict_set_string(reply, "op", served ? "result" : "error");
    dict_set(reply, "value", value);
    dict_set_string(reply, "kind", error_kinds[failure.kind]);
    dict_set_string(reply, "text", failure.text);
    return send_with_news(job, scratch, reply, err);
}

static int take_error(const struct value *message, struct err *err)
{
    enum err_kind kind = ERR_FAILED;
    for (size_t index = 0; index < ARRAY_LENGTH(error_kinds); index++) {
        if (value_is_text(dict_get(message, "kind"), error_kinds[index]))
            kind = (enum err_kind)index;
    }
    const char *text = value_text(dict_get(message, "text"));
    return err_set_kind(err, kind, "%s", text ? text : "");
}

static void take_log_line(const struct value *message)
{
    enum log_level level = LEVEL_DEBUG;
    log_level_parse(dict_text(message, "level", "debug"), &level);
    log_at(level, "%s", dict_text(message, "text", ""));
}

/* Python's number for the least that pinch would log. */
static int python_log_level(void)
{
    if (log_enabled(LEVEL_TRACE))
        return 5;
    if (log_enabled(LEVEL_DEBUG))
        return 10;
    return log_enabled(LEVEL_INFO) ? 20 : 30;
}

struct value *python_request(struct arena *arena, const char *op, const char *name)
{
    struct value *request = dict_new(arena);
    dict_set_string(request, "op", op);
    dict_set_string(request, "name", name);
    dict_set_int(request, "log_level", python_log_level());
    return request;
}

/* Python reads both as plain dicts, so they must be there before it runs. Custom grains come before pillar. */
static int gather_data(struct job *job, const struct value *request, struct err *err)
{
    static bool gathering;
    struct value *pillar;
    if (gathering || value_is_text(dict_get(request, "op"), "grains"))
        return 0;
    gathering = true;
    job_grains(job);
    int status = job_pillar(job, &pillar, err);
    gathering = false;
    return status;
}

int python_ask(struct job *job, struct arena *arena, struct value *request, struct value **ret, struct err *err)
{
    const char *python;
    const char *name = dict_text(request, "name", "");
    if (python_interpreter(job, arena, &python, err) < 0)
        return -1;
    if (gather_data(job, request, err) < 0 || helper_start(job, arena, err) < 0 ||
        send_with_news(job, arena, request, err) < 0)
        return err_note(err, "running %s", name);
    for (;;) {
        struct value *message;
        if (helper_receive(job, arena, &message, err) < 0)
            return err_note(err, "running %s", name);
        const char *op = dict_text(message, "op", "");
        if (text_equal(op, "error"))
            return take_error(message, err);
        if (text_equal(op, "result")) {
            *ret = dict_get(message, "value") ? dict_get(message, "value") : value_null();
            return 0;
        }
        if (text_equal(op, "log"))
            take_log_line(message);
        else if (answer(job, arena, message, err) < 0)
            return err_note(err, "running %s", name);
    }
}
