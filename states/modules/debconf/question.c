/* Reading a question from debconf's database, and giving it its earlier answer. */
#include "states/modules/debconf/question.h"

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/read.h"
#include "states/kit/tool.h"

#define ANSWERS_FILE "/var/cache/debconf/config.dat"

struct effect *question_effect(struct arena *arena, const char *question)
{
    struct effect *effect = effect_new(arena, &debconf_kind, question, NULL, NULL);
    effect_writes(effect, ANSWERS_FILE);
    effect_writes(effect, "/var/cache/debconf/passwords.dat");
    return effect_writes(effect, "/var/cache/debconf/templates.dat");
}

/* debconf's own tools do not tell a default from an answer. */
static int read_question(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                         struct err *err)
{
    struct value *text;
    if (fs_read_file(arena, ANSWERS_FILE, FS_READ_MAX, &text, err) < 0)
        return -1;
    *ret = value_null();
    const char *heading = arena_printf(arena, "Name: %s\n", thing->name);
    const struct value *records = text_split(arena, text->text, "\n\n");
    LIST_EACH (record, records) {
        if (!text_starts_with(record->text, heading))
            continue;
        const struct value *fields = text_fields(arena, text_lines(arena, record->text, record->length), ':');
        *ret = dict_new(arena);
        dict_set_string(*ret, "value", dict_text(fields, "Value", NULL));
        dict_set_bool(*ret, "seen",
                      list_contains_text(text_split(arena, dict_text(fields, "Flags", ""), ", "), "seen"));
        dict_set(*ret, "owners", text_split(arena, dict_text(fields, "Owners", ""), ", "));
    }
    return 0;
}

static int restore_question(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    const struct value *now = restoration->now;
    const struct value *earlier = restoration->earlier;
    const char *question = restoration->thing.name;
    const char *package = dict_text(restoration->thing.where, "package", "");
    const char *answer = dict_text(earlier, "value", NULL);
    bool was_seen = dict_flag(earlier, "seen", false);
    if (value_is_none(now))
        return err_set(err, "debconf no longer has the question");
    struct buf commands = { .arena = plan->arena };
    if (!text_equal(dict_text(now, "value", NULL), answer) || dict_flag(now, "seen", false) != was_seen) {
        if (answer)
            buf_printf(&commands, "SET %s %s\n", question, answer);
        else
            buf_printf(&commands, "RESET %s\n", question);
        buf_printf(&commands, "FSET %s seen %s\n", question, was_seen ? "true" : "false");
    }
    if (list_contains_text(dict_get(now, "owners"), package) &&
        !list_contains_text(dict_get(earlier, "owners"), package))
        buf_printf(&commands, "UNREGISTER %s\n", question);
    if (commands.length == 0)
        return 0;
    struct effect *effect = question_effect(plan->arena, question);
    effect->thing.where = restoration->thing.where;
    plan_tool(plan, effect, WORDS(plan->arena, "debconf-communicate", package), buf_text(&commands));
    return 0;
}

const struct kind debconf_kind = {
    .name = "debconf",
    .inverse = INVERSE_RESTORE,
    .read = read_question,
    .restore = restore_question,
};
REGISTER_KIND(debconf_kind);
