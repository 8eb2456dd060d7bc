/* Listing and generating locales, and deleting them again for undo. */
#include "states/modules/locale/generated.h"

#include "common/base/text.h"
#include "states/host/write.h"
#include "states/kit/tool.h"

#define ARCHIVE "/usr/lib/locale/locale-archive"

static const char *comparable(struct arena *arena, const char *name)
{
    return text_replace(arena, text_lower(arena, arena_copy(arena, name, strcspn(name, " "))), "-", "");
}

bool locale_same(struct arena *arena, const char *a, const char *b)
{
    return text_equal(comparable(arena, a), comparable(arena, b));
}

int locale_list(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    const char *output;
    if (tool_ask(job, arena, WORDS(arena, "locale", "-a"), &output, err) < 0)
        return -1;
    *ret = text_words(arena, output);
    return 0;
}

int locale_is_generated(struct job *job, struct arena *arena, const char *name, struct err *err)
{
    struct value *locales;
    if (locale_list(job, arena, &locales, err) < 0)
        return -1;
    LIST_EACH (locale, locales) {
        if (locale_same(arena, locale->text, name))
            return 1;
    }
    return 0;
}

static struct effect *locale_effect(struct arena *arena, const char *name, bool generated)
{
    return effect_writes(effect_new(arena, &locale_kind, name, value_bool(!generated), value_bool(generated)), ARCHIVE);
}

static int generate_step(struct host *host, struct step *step, struct err *err)
{
    struct arena *arena = step->plan->arena;
    const char *name = step->effects.first->thing.name;
    struct value *before;
    struct value *after;
    if (locale_list(host->job, arena, &before, err) < 0 || tool_run(host, step->data, NULL, err) < 0 ||
        locale_list(host->job, arena, &after, err) < 0)
        return -1;
    /* A locale brings its aliases, and locale-gen makes all that its file lists. */
    LIST_EACH (other, after) {
        if (list_contains(before, other) || locale_same(arena, other->text, name))
            continue;
        struct effect *effect = locale_effect(arena, other->text, true);
        effect->has_happened = true;
        if (host_declare(host, effect, err) < 0)
            return -1;
    }
    return 0;
}

void plan_locale_generator(struct plan *plan, const char *name, const struct value *argv)
{
    plan_step(plan, locale_effect(plan->arena, name, true), generate_step, argv);
}

static int read_locale(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                       struct err *err)
{
    int generated = locale_is_generated(job, arena, thing->name, err);
    *ret = value_bool(generated > 0);
    return generated < 0 ? -1 : 0;
}

static int list_archive(struct host *host, struct value **ret, struct err *err)
{
    const char *output;
    if (tool_ask(host->job, host->arena, WORDS(host->arena, "localedef", "--list-archive"), &output, err) < 0)
        return -1;
    *ret = text_words(host->arena, output);
    return 0;
}

static int delete_step(struct host *host, struct step *step, struct err *err)
{
    const char *name = step->data;
    struct value *archived;
    if (list_archive(host, &archived, err) < 0)
        return -1;
    size_t deleted = 0;
    LIST_EACH (locale, archived) {
        if (!locale_same(host->arena, locale->text, name))
            continue;
        if (tool_run(host, WORDS(host->arena, "localedef", "--delete-from-archive", "--", locale->text), NULL, err) < 0)
            return -1;
        deleted++;
    }
    if (deleted == 0)
        return err_set(err, "%s is not in " ARCHIVE, name);
    /* The archive never shrinks. */
    return deleted == archived->length ? host_remove(host, ARCHIVE, err) : 0;
}

static int restore_locale(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    const char *name = restoration->thing.name;
    if (value_truthy(restoration->earlier))
        return err_set(err, "undo generates no locale: use locale.present for %s", name);
    struct effect *effect = locale_effect(plan->arena, name, false);
    effect->is_irreversible = true;
    plan_step(plan, effect, delete_step, name);
    return 0;
}

const struct kind locale_kind = {
    .name = "locale",
    .inverse = INVERSE_RESTORE,
    .read = read_locale,
    .restore = restore_locale,
};
REGISTER_KIND(locale_kind);
