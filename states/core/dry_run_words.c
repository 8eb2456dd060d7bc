/* Recognising the keywords that ask for a trial, also when they are misspelt. */
#include "states/core/dry_run_words.h"

#include "common/base/repr.h"
#include "common/base/text.h"

/* What other tools call a dry run. */
#define FOREIGN_WORDS "noop check checkmode simulate pretend whatif testmode testrun testonly testing"

const char *trial_meant_by(struct arena *arena, const char *keyword)
{
    const char *word = text_replace(arena, text_replace(arena, text_lower(arena, keyword), "_", ""), "-", "");
    if (text_starts_with(word, "rehears"))
        return "rehearse";
    if (text_equal(word, "mock"))
        return "mock";
    bool is_misspelt = *word == 't' && text_nearest(word, list_of_strings(arena, "test", NULL));
    bool is_foreign = text_starts_with(word, "dry") || list_contains_text(text_words(arena, FOREIGN_WORDS), word);
    return is_misspelt || is_foreign ? "test" : NULL;
}

const char *trial_among(struct arena *arena, const struct value *keywords, const struct value *declared)
{
    DICT_EACH (pair, keywords) {
        const char *keyword = value_str(arena, pair->key);
        if (dict_get(declared, keyword) || text_starts_with(keyword, "__") || !trial_meant_by(arena, keyword))
            continue;
        if (list_contains_text(text_words(arena, "true 1 yes on"), text_lower(arena, value_str(arena, pair->value))))
            return keyword;
    }
    return NULL;
}

struct value *trial_declared(struct arena *arena, const struct signature *signature)
{
    struct value *names = dict_new(arena);
    struct param rows[PARAMS_MAX];
    for (size_t index = 0, count = params_flatten(signature, rows); index < count; index++) {
        if (param_is_named(&rows[index]))
            dict_set(names, rows[index].name, value_null());
        if (rows[index].alias)
            dict_set(names, rows[index].alias, value_null());
    }
    return names;
}
