/* Finding a command line among the live queries that modules have registered. */
#include "states/host/live_query.h"

/* The linker provides the section's bounds under these names. */
extern const struct registered_table *const queries_start[] __asm__("__start_pinch_live_queries") __attribute__((weak));
extern const struct registered_table *const queries_end[] __asm__("__stop_pinch_live_queries") __attribute__((weak));

bool live_query_is_registered(const struct value *argv)
{
    for (registry_bound table = queries_start; table != queries_end; table++) {
        const struct live_query *rows = (*table)->rows;
        for (size_t index = 0; index < (*table)->count; index++) {
            if (value_is_text(list_at(argv, 0), rows[index].program) && rows[index].accepts(argv))
                return true;
        }
    }
    return false;
}

const char *live_query_verb(const struct value *argv)
{
    LIST_EACH (word, argv) {
        if (word_index > 0 && value_text(word) && word->text[0] != '-')
            return word->text;
    }
    return NULL;
}
