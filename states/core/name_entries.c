/* Entries that name functions and modules. A tree may bring any name, so only what is surely a slip is refused. */
#include "states/core/name_entries.h"

#include <ctype.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/glob.h"
#include "states/core/lookup.h"

/* Below this length, most words are one slip away from some module. */
#define SLIP_LENGTH_MIN 3

static struct value *built_in_names(struct arena *arena)
{
    struct value *names = function_names(arena);
    list_extend(names, state_names(arena));
    return names;
}

static const char *module_of(struct arena *arena, const char *name)
{
    return arena_copy(arena, name, strcspn(name, "."));
}

static struct value *modules_of(struct arena *arena, const struct value *names)
{
    struct value *modules = dict_new(arena);
    LIST_EACH (name, names)
        dict_set_bool(modules, module_of(arena, name->text), true);
    return dict_keys(arena, modules);
}

static bool salt_has(const char *name)
{
    return lookup_salt_knows(NAME_FUNCTION, name) || lookup_salt_knows(NAME_STATE, name);
}

static bool any_matches(const char *glob, const struct value *names)
{
    LIST_EACH (name, names) {
        if (glob_match(glob, name->text))
            return true;
    }
    return false;
}

static const char *slip_among(const char *typed, const struct value *names)
{
    LIST_EACH (name, names) {
        if (strlen(typed) >= SLIP_LENGTH_MIN && entry_is_slip_of(typed, name->text))
            return name->text;
    }
    return NULL;
}

static const char *list_fault(const char *text)
{
    if (strstr(text, " -"))
        return "it holds the next item, which is indented too far";
    if (strpbrk(text, ",; |"))
        return "it holds several entries or a stray separator, and each entry needs an item of its own";
    if (*text == '-')
        return "a list's dash needs a space after it";
    return NULL;
}

/* Why the glob can match no name of the form module.function, or NULL. */
static const char *shape_fault(const char *glob)
{
    unsigned dots = 0;
    for (const char *at = glob; *at; at++) {
        const char *set_end = *at == '[' ? strchr(at, ']') : NULL;
        if (set_end && set_end > at + 1)
            at = set_end;
        else if (*at == '.')
            dots++;
        else if (!isalnum((unsigned char)*at) && !strchr("_*?", *at) && (*at != '-' || dots > 0))
            return "it holds a character that is in no name, and the only wildcards are *, ? and [...]";
    }
    if (dots > 1 || *glob == '.' || text_ends_with(glob, ".") || (dots == 0 && !strchr(glob, '*')))
        return "write each as in cmd.run or cmd.*";
    return NULL;
}

/* The entry as it was surely meant, or NULL. */
static const char *functions_meant(struct arena *arena, const char *glob, enum entry_effect effect)
{
    const struct value *names = built_in_names(arena);
    if (any_matches(glob, names) || salt_has(glob))
        return NULL;
    const char *lower = text_lower(arena, glob);
    if (any_matches(lower, names) || salt_has(lower))
        return lower;
    if (effect == ENTRY_ALLOWS)
        return NULL;
    if (!glob_has_wildcards(glob) && slip_among(lower, names))
        return slip_among(lower, names);
    const char *module = module_of(arena, lower);
    const struct value *modules = modules_of(arena, names);
    if (glob_has_wildcards(module) || list_contains_text(modules, module))
        return NULL;
    const char *meant = dict_text(modules_by_file(arena), module, NULL);
    if (!meant)
        meant = slip_among(module, modules);
    if (meant)
        return text_concat(arena, meant, lower + strlen(module), NULL);
    return NULL;
}

int entry_check_functions(const struct value *opts, const struct value *entry, enum entry_effect effect,
                          struct err *err)
{
    if (entry_check_text(entry, err) < 0)
        return -1;
    const char *glob = entry->text;
    const char *fault = list_fault(glob);
    if (!fault)
        fault = shape_fault(glob);
    if (fault)
        return err_set(err, "'%s' matches no function: %s", glob, fault);
    if (function_find(glob))
        return 0;
    AUTO_ARENA struct arena *scratch = arena_new();
    const char *meant = functions_meant(scratch, glob, effect);
    if (!meant || python_bridge()->has_module_file(opts, scratch, module_of(scratch, glob)))
        return 0;
    return err_set(err, "'%s' matches no function: did you mean '%s'? (For one of your own, write '[%c]%s'.)", glob,
                   meant, *glob, glob + 1);
}

static struct value *usual_modules(struct arena *arena)
{
    struct value *modules = modules_of(arena, built_in_names(arena));
    list_extend(modules, dict_keys(arena, modules_by_file(arena)));
    return modules;
}

int entry_check_module(const struct value *opts, const struct value *entry, const struct value *known,
                       enum entry_effect effect, struct err *err)
{
    if (entry_check_text(entry, err) < 0)
        return -1;
    const char *name = entry->text;
    const char *fault = list_fault(name);
    for (const char *at = name; !fault && *at; at++) {
        if (!isalnum((unsigned char)*at) && !strchr("_-", *at))
            fault = "write the bare name of a module, without a function, an ending or wildcards";
    }
    if (fault)
        return err_set(err, "'%s' names no module: %s", name, fault);

    AUTO_ARENA struct arena *scratch = arena_new();
    const struct value *usual = known ? known : usual_modules(scratch);
    if (list_contains_text(usual, name) || salt_has(name) || python_bridge()->has_module_file(opts, scratch, name))
        return 0;
    const char *lower = text_lower(scratch, name);
    const char *meant = effect == ENTRY_DENIES ? slip_among(lower, usual) : NULL;
    if (list_contains_text(usual, lower) || salt_has(lower))
        meant = lower;
    if (meant)
        return err_set(err, "'%s' names no module: did you mean '%s'?", name, meant);
    return 0;
}
