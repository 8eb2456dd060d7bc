/* The locale states and functions. */
#include "common/base/text.h"
#include "states/facts/grains/grains.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

#define SUPPORTED_FILE "/usr/share/i18n/SUPPORTED"
#define GENERATED_FILE "/etc/locale.gen"

/* Whether a locale is generated. */
static const struct kind locale_kind = { .name = "locale", .inverse = INVERSE_NONE };
REGISTER_KIND(locale_kind);
/* A variable in the host's default locale. */
static const struct kind system_locale_kind = { .name = "system_locale", .inverse = INVERSE_FILES };
REGISTER_KIND(system_locale_kind);

struct locale_args {
    const char *name;
};

static int check_locale(const char *name, struct err *err)
{
    static const char allowed[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.@- ";
    if (!*name || *name == '-' || name[strspn(name, allowed)])
        return err_set_kind(err, ERR_USAGE, "'%s' is not the name of a locale", name);
    return 0;
}

static int settings_open(struct job *job, struct arena *arena, struct document **ret, struct err *err)
{
    bool debian = value_is_text(job_grain(job, "os_family"), "Debian");
    return document_read(arena, debian ? "/etc/default/locale" : "/etc/locale.conf", DOCUMENT_MAY_BE_MISSING, ret, err);
}

/* Gives its line, which is past the end if there is none. */
static const char *find_language(struct document *settings, size_t *place)
{
    const char *language = "";
    *place = document_lines(settings)->length;
    for (size_t index = 0; index < document_lines(settings)->length; index++) {
        const char *value = text_after(document_line(settings, index)->text, "LANG=");
        if (value) {
            value += strspn(value, "\"'");
            language = arena_copy(settings->arena, value, strcspn(value, "\"'"));
            *place = index;
        }
    }
    return language;
}

static int locale_system(struct plan *plan, const void *bound, struct err *err)
{
    const char *name = ((const struct locale_args *)bound)->name;
    struct document *settings;
    size_t place;
    if (check_locale(name, err) < 0 || settings_open(plan->job, plan->arena, &settings, err) < 0)
        return -1;
    struct value *wanted = value_string(plan->arena, name);
    plan_manages(plan, &system_locale_kind, "LANG", wanted);
    const char *current = find_language(settings, &place);
    if (text_equal(current, name))
        return plan_unchanged(plan, "System locale %s already set", name);
    const char *quote = "\"";
    if (systemd_is_running() && !strchr(name, ' '))
        quote = "";
    const char *line = arena_printf(plan->arena, "LANG=%s%s%s", quote, name, quote);
    if (place < document_lines(settings)->length)
        document_replace_line(settings, place, line);
    else
        document_append_line(settings, line);
    struct step *step = plan_save_document(plan, settings, NULL);
    step_also(step, effect_new(plan->arena, &system_locale_kind, "LANG", value_string(plan->arena, current), wanted));
    dict_set(step->changes, "locale", wanted);
    /* Services get their locale from systemd. */
    if (systemd_is_running())
        plan_systemd_reload(plan);
    plan_comment(plan, "Set system locale %s", name);
    plan_dry_comment(plan, "System locale %s needs to be set", name);
    return 0;
}

/* "en_US.UTF-8 UTF-8" and "en_US.utf8" are the same locale. */
static const char *comparable(struct arena *arena, const char *name)
{
    return text_replace(arena, text_lower(arena, arena_copy(arena, name, strcspn(name, " "))), "-", "");
}

static int list_locales(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    const char *output;
    if (tool_ask(job, arena, WORDS(arena, "locale", "-a"), &output, err) < 0)
        return -1;
    *ret = text_words(arena, output);
    return 0;
}

static int is_available(struct job *job, struct arena *arena, const char *name, struct err *err)
{
    struct value *locales;
    if (list_locales(job, arena, &locales, err) < 0)
        return -1;
    LIST_EACH (locale, locales) {
        if (text_equal(comparable(arena, locale->text), comparable(arena, name)))
            return 1;
    }
    return 0;
}

static void plan_generator(struct plan *plan, const char *name, const struct value *argv)
{
    struct effect *effect = effect_new(plan->arena, &locale_kind, name, value_bool(false), value_bool(true));
    plan_tool(plan, effect_writes(effect, "/usr/lib/locale/locale-archive"), argv, NULL);
}

static int plan_locale_gen(struct plan *plan, const char *name, struct err *err)
{
    struct document *supported;
    struct document *generated;
    if (document_read(plan->arena, SUPPORTED_FILE, DOCUMENT_MAY_BE_MISSING, &supported, err) < 0 ||
        document_read(plan->arena, GENERATED_FILE, DOCUMENT_MAY_BE_MISSING, &generated, err) < 0)
        return -1;
    const char *entry = NULL;
    for (size_t index = 0; !entry && index < document_lines(supported)->length; index++) {
        const char *line = document_line(supported, index)->text;
        if (text_equal(comparable(plan->arena, line), comparable(plan->arena, name)))
            entry = line;
    }
    if (!entry)
        return plan_late_failure(plan, "Failed to generate locale %s: " SUPPORTED_FILE " does not list it", name);
    size_t place = 0;
    for (; place < document_lines(generated)->length; place++) {
        const char *line = text_strip(plan->arena, document_line(generated, place)->text);
        if (text_equal(line + strspn(line, "# "), entry)) {
            list_remove(document_lines(generated), place);
            break;
        }
    }
    /* The blank line and the backup are as Salt leaves them. */
    document_insert_line(generated, place, entry);
    document_insert_line(generated, place + 1, "");
    plan_save_document(plan, generated, ".bak");
    plan_generator(plan, name, WORDS(plan->arena, "locale-gen", "--keep-existing"));
    return 0;
}

static void plan_localedef(struct plan *plan, const char *name)
{
    const char *locale = arena_copy(plan->arena, name, strcspn(name, " "));
    const char *dot = strchr(locale, '.');
    struct value *argv = WORDS(plan->arena, "localedef", "-i", arena_copy(plan->arena, name, strcspn(name, ". ")));
    /* The character set follows a space, as in "de_DE ISO-8859-1", or else a dot. */
    const char *space = strchr(name, ' ');
    if (space)
        words_add_option(argv, "-f", space + 1);
    else if (dot)
        words_add_option(argv, "-f", dot + 1);
    list_add_string(argv, locale);
    plan_generator(plan, name, argv);
}

static int locale_present(struct plan *plan, const void *bound, struct err *err)
{
    const char *name = ((const struct locale_args *)bound)->name;
    if (check_locale(name, err) < 0)
        return -1;
    int available = is_available(plan->job, plan->arena, name, err);
    if (available < 0)
        return -1;
    if (available)
        return plan_unchanged(plan, "Locale %s is already present", name);
    if (!proc_which(plan->arena, "locale-gen"))
        plan_localedef(plan, name);
    else if (plan_locale_gen(plan, name, err) < 0)
        return -1;
    dict_set_string(plan->last->changes, "locale", name);
    plan_comment(plan, "Generated locale %s", name);
    plan_dry_comment(plan, "Locale %s needs to be generated", name);
    return 0;
}

static const struct param locale_params[] = {
    PARAM(locale_args, name, P_STRING, .alias = "locale", .required = true, .doc = "The locale, such as en_US.UTF-8."),
};
#define BY_NAME SIGNATURE(locale_args, locale_params)

static const struct state locale_states[] = {
    { "locale.system", locale_system, .signature = BY_NAME, .manages = &system_locale_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep the host's default locale." },
    { "locale.present", locale_present, .signature = BY_NAME, .manages = &locale_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a locale generated." },
};
REGISTER_STATES(locale_states);

static int get_locale(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct document *settings;
    size_t place;
    if (settings_open(call->job, call->arena, &settings, err) < 0)
        return -1;
    *ret = value_string(call->arena, find_language(settings, &place));
    return 0;
}

static int get_all(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return list_locales(call->job, call->arena, ret, err);
}

static int get_available(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    int available = is_available(call->job, call->arena, ((const struct locale_args *)bound)->name, err);
    *ret = value_bool(available);
    return available < 0 ? -1 : 0;
}

enum {
    SET,
    GENERATE
};

static int change(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static state_planner *const planners[] = { [SET] = locale_system, [GENERATE] = locale_present };
    *ret = value_bool(true);
    return call_planner(call, planners[call->function->variant], bound, NULL, err) < 0 ? -1 : 0;
}

static const struct function locale_functions[] = {
    { "locale.get_locale", get_locale, .doc = "Return the host's default locale." },
    { "locale.list_avail", get_all, .doc = "Return the generated locales." },
    { "locale.avail", get_available, BY_NAME, .doc = "Return whether a locale is generated." },
    { "locale.set_locale", change, BY_NAME, .variant = SET, .doc = "Set the host's default locale." },
    { "locale.gen_locale", change, BY_NAME, .variant = GENERATE, .doc = "Generate a locale." },
};
REGISTER_FUNCTIONS(locale_functions);

static const struct module locale_modules[] = {
    { "locale", .files = { { .name = "localemod" } } },
};
REGISTER_MODULES(locale_modules);
