/* The locale states and functions. */
#include "common/base/text.h"
#include "states/facts/grains/grains.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/locale/generated.h"

#define SUPPORTED_FILE "/usr/share/i18n/SUPPORTED"
#define GENERATED_FILE "/etc/locale.gen"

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

/* The last line that sets LANG, which is the one that counts. */
struct language_line {
    size_t index;         /* past the end if there is none */
    const char *language; /* without quotes */
    const char *before;   /* up to the equals sign */
    const char *after;    /* such as a comment */
};

static struct language_line find_language(struct document *settings)
{
    struct arena *arena = settings->arena;
    struct language_line found = { document_lines(settings)->length, "", "LANG=", "" };
    for (size_t index = 0; index < document_lines(settings)->length; index++) {
        const char *line = document_line(settings, index)->text;
        const char *start = line + strspn(line, " \t");
        const char *value = text_after(start, text_starts_with(start, "export ") ? "export LANG=" : "LANG=");
        if (!value)
            continue;
        bool is_quoted = *value == '"' || *value == '\'';
        const char *end = is_quoted ? strchrnul(value + 1, *value) : value + strcspn(value, " \t");
        found.index = index;
        found.language = arena_copy(arena, value + is_quoted, (size_t)(end - value) - is_quoted);
        found.before = arena_copy(arena, line, (size_t)(value - line));
        found.after = is_quoted && *end ? end + 1 : end;
    }
    return found;
}

static int locale_system(struct plan *plan, const void *bound, struct err *err)
{
    const char *name = ((const struct locale_args *)bound)->name;
    struct document *settings;
    if (check_locale(name, err) < 0 || settings_open(plan->job, plan->arena, &settings, err) < 0)
        return -1;
    struct value *wanted = value_string(plan->arena, name);
    plan_manages(plan, &system_locale_kind, "LANG", wanted);
    struct language_line old = find_language(settings);
    const char *current = old.language;
    if (text_equal(current, name))
        return plan_unchanged(plan, "System locale %s already set", name);
    const char *quote = "\"";
    if (systemd_is_running() && !strchr(name, ' '))
        quote = "";
    const char *line = text_concat(plan->arena, old.before, quote, name, quote, old.after, NULL);
    if (old.index < document_lines(settings)->length)
        document_replace_line(settings, old.index, line);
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

/* Returns whether it changed the file. Of the commented lines it takes the last, since examples come first. */
static bool enable_entry(struct document *generated, const char *entry)
{
    const struct value *wanted = text_words(generated->arena, entry);
    size_t count = document_lines(generated)->length;
    size_t place = count;
    for (size_t index = 0; index < count; index++) {
        const char *line = text_strip(generated->arena, document_line(generated, index)->text);
        if (!value_equal(text_words(generated->arena, line + strspn(line, "#")), wanted))
            continue;
        if (*line != '#')
            return false;
        place = index;
    }
    if (place < count)
        list_remove(document_lines(generated), place);
    /* The blank line, like the backup, is as Salt leaves it. */
    document_insert_line(generated, place, entry);
    document_insert_line(generated, place + 1, "");
    return true;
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
        if (locale_same(plan->arena, line, name))
            entry = line;
    }
    if (!entry)
        return plan_late_failure(plan, "Failed to generate locale %s: " SUPPORTED_FILE " does not list it", name);
    if (enable_entry(generated, entry))
        plan_save_document(plan, generated, ".bak");
    plan_locale_generator(plan, name, WORDS(plan->arena, "locale-gen", "--keep-existing"));
    return 0;
}

static void plan_localedef(struct plan *plan, const char *name)
{
    const char *locale = arena_copy(plan->arena, name, strcspn(name, " "));
    const char *dot = strchr(locale, '.');
    /* The source of de_DE.UTF-8@euro is de_DE@euro. */
    const char *language = arena_copy(plan->arena, locale, strcspn(locale, ".@"));
    const char *source = text_concat(plan->arena, language, strchrnul(locale, '@'), NULL);
    struct value *argv = WORDS(plan->arena, "localedef", "-i", source);
    /* The character set follows a space, as in "de_DE ISO-8859-1", or else a dot. */
    const char *space = strchr(name, ' ');
    if (space)
        words_add_option(argv, "-f", space + 1);
    else if (dot)
        words_add_option(argv, "-f", arena_copy(plan->arena, dot + 1, strcspn(dot + 1, "@")));
    list_add_string(argv, locale);
    plan_locale_generator(plan, name, argv);
}

static int locale_present(struct plan *plan, const void *bound, struct err *err)
{
    const char *name = ((const struct locale_args *)bound)->name;
    if (check_locale(name, err) < 0)
        return -1;
    int available = locale_is_generated(plan->job, plan->arena, name, err);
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
    if (settings_open(call->job, call->arena, &settings, err) < 0)
        return -1;
    *ret = value_string(call->arena, find_language(settings).language);
    return 0;
}

static int get_all(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return locale_list(call->job, call->arena, ret, err);
}

static int get_available(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    int available = locale_is_generated(call->job, call->arena, ((const struct locale_args *)bound)->name, err);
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
