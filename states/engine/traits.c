/* Reading the traits of a chunk's state. */
#include "states/engine/traits.h"

#include "common/base/text.h"

struct traits {
    unsigned flags;
    bool name_is_secret;
};

static void add_row(struct traits *traits, const struct state *state)
{
    traits->flags |= state->traits;
    traits->name_is_secret |= state->manages && state->manages->name_is_secret;
}

static struct traits traits_of(struct arena *arena, const struct value *low)
{
    struct traits traits = { 0 };
    const char *prefix = text_concat(arena, dict_text(low, "state", ""), ".", NULL);
    const struct state *state = state_find(text_concat(arena, prefix, dict_text(low, "fun", ""), NULL));
    if (state) {
        add_row(&traits, state);
        return traits;
    }
    const struct value *names = state_names(arena);
    LIST_EACH (name, names) {
        if (text_starts_with(name->text, prefix))
            add_row(&traits, state_find(name->text));
    }
    return traits;
}

bool chunk_has_trait(struct arena *arena, const struct value *low, enum state_trait trait)
{
    return (traits_of(arena, low).flags & trait) != 0;
}

bool chunk_name_is_secret(struct arena *arena, const struct value *low)
{
    return traits_of(arena, low).name_is_secret;
}
