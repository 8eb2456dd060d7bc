/* Checking the entries of the settings that restrict something. */
#include "agent/config/guards.h"

#include "agent/config/resolve.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/regex.h"
#include "states/core/name_entries.h"
#include "states/host/policy/entries.h"

/* The names that Salt's own files have, for the lists that are not about functions and states. */
static const struct {
    const char *prefix, *names;
} usual_names[] = {
    { "disable_grains", "core disks extra lvm mdadm minion_process opts package" },
    { "disable_renders", "gpg jinja json mako nacl py pydsl pyobjects stateconf yaml yamlex" },
    { "renderer_", "gpg jinja json mako nacl py pydsl pyobjects stateconf yaml yamlex" },
    { "disable_matchers", "compound_match data_match glob_match grain_match grain_pcre_match ipcidr_match list_match "
                          "nodegroup_match pcre_match pillar_exact_match pillar_match pillar_pcre_match" },
    { "disable_returners", "" },
    { "disable_beacons", "diskusage inotify load memusage service status" },
    { "disable_utils", "" },
    { "disable_sdbs", "" },
};

int guards_check_layout(struct arena *arena, const char *text, const struct value *given, struct err *err)
{
    for (const struct setting *setting = settings; setting < settings + setting_count; setting++) {
        const struct value *entries = setting->entries == ENTRIES_ANY ? NULL : dict_get(given, setting->name);
        LIST_EACH (entry, entries) {
            /* A pattern may well hold a dash, but then the file has it on the same line. */
            const char *dash = value_text(entry) ? strstr(entry->text, " -") : NULL;
            if (dash && !strpbrk(entry->text, "\\'\"") && !strstr(text, entry->text))
                return err_set(err, "the setting '%s': %s holds the next item, which is indented too far",
                               setting->name, value_repr(arena, entry));
        }
    }
    return 0;
}

static int check_name(const struct value *opts, const char *setting, const struct value *entry, struct err *err)
{
    const struct value *known = NULL;
    for (size_t index = 0; index < ARRAY_LENGTH(usual_names); index++) {
        if (text_starts_with(setting, usual_names[index].prefix))
            known = text_words(err->arena, usual_names[index].names);
    }
    return entry_check_module(opts, entry, known, strstr(setting, "whitelist") ? ENTRY_ALLOWS : ENTRY_DENIES, err);
}

static int check_entry(const struct value *opts, const struct setting *setting, const struct value *entry,
                       struct err *err)
{
    if (setting->entries == ENTRIES_NAMES)
        return check_name(opts, setting->name, entry, err);
    if (setting->entries == ENTRIES_GLOBS)
        return entry_check_glob(entry, err);
    struct regex *regex;
    return entry_check_text(entry, err) < 0 ? -1 : regex_compile(err->arena, entry->text, 0, &regex, err);
}

/* Without what pasting adds to a key, and with one spelling of the rest. */
static const char *plain_key(struct arena *arena, const char *key)
{
    char *plain = text_lower(arena, key);
    char *end = plain;
    for (const char *at = plain; *at; at++) {
        if (*at == '-' || *at == ' ')
            *end++ = '_';
        else if ((unsigned char)*at < 0x80)
            *end++ = *at;
    }
    *end = '\0';
    return plain;
}

/* Any other key is the user's own data, so only the closest of misses counts. */
static int check_key(const struct value *key, const struct value *value, struct err *err)
{
    if (!value_text(key) || !value_truthy(value) || (!value_is(value, V_LIST) && !value_text(value)))
        return 0;
    const char *plain = plain_key(err->arena, key->text);
    const char *meant = NULL;
    for (const struct setting *setting = settings; setting < settings + setting_count; setting++) {
        if (text_equal(key->text, setting->name))
            return 0;
        bool guards = setting->entries != ENTRIES_ANY;
        if (guards && (text_equal(plain, setting->name) || entry_is_slip_of(plain, setting->name)))
            meant = setting->name;
    }
    return meant ? err_set(err, "there is no setting %s: did you mean '%s'?", value_repr(err->arena, key), meant) : 0;
}

int guards_check(const struct value *opts, const struct value *origins, struct err *err)
{
    DICT_EACH (pair, origins) {
        if (check_key(pair->key, dict_lookup(opts, pair->key), err) < 0)
            return err_note(err, "%s", pair->value->text);
    }
    for (const struct setting *setting = settings; setting < settings + setting_count; setting++) {
        const struct value *entries = setting->entries == ENTRIES_ANY ? NULL : dict_get(opts, setting->name);
        LIST_EACH (entry, entries) {
            if (check_entry(opts, setting, entry, err) < 0)
                return err_note(err, "%s: the setting '%s'", dict_text(origins, setting->name, ""), setting->name);
        }
    }
    return 0;
}
