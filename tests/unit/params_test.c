#include "tests/unit/unit.h"

#include "states/core/params.h"

struct owner_args {
    const char *user;
};

static const struct param owner_params[] = {
    PARAM(owner_args, user, P_STRING, .alias = "runas"),
};

struct sample_args {
    const char *name;
    bool create;
    struct owner_args owner;
    struct optional_int count;
};

static const struct param sample_params[] = {
    PARAM(sample_args, name, P_ABS_PATH, .required = true), PARAM(sample_args, create, P_BOOL, .fallback = "true"),
    PARAM_GROUP(sample_args, owner, owner_params),          PARAM(sample_args, count, P_OPTIONAL_INT),
    PARAM_UNSUPPORTED(win_owner, "Windows only"),           PARAM_EXTRAS_IGNORED,
};

/* Binds name=/etc/motd and one more keyword. Gives the error's text, or NULL. */
static const char *bind_with(struct arena *arena, const char *key, const char *text, struct binding *ret)
{
    static const struct signature signature = SIGNATURE(sample_args, sample_params);
    struct err err = { .arena = arena };
    struct value *keywords = dict_new(arena);
    dict_set_string(keywords, key, text);
    params_bind(arena, "x.y", &signature, list_of_strings(arena, "/etc/motd", NULL), keywords, ret, &err);
    return err.text;
}

static void defaults_groups_and_aliases_fill_the_struct(void **state)
{
    struct binding binding;
    assert_null(bind_with(*state, "runas", "www", &binding));
    const struct sample_args *args = binding.args;
    assert_string_equal(args->name, "/etc/motd");
    assert_string_equal(args->owner.user, "www");
    assert_true(args->create);
    assert_false(args->count.set);
}

static void quoted_false_is_false(void **state)
{
    struct binding binding;
    assert_null(bind_with(*state, "create", "False", &binding));
    assert_false(((const struct sample_args *)binding.args)->create);
}

static void misspelling_warns_with_the_nearest_name(void **state)
{
    struct binding binding;
    assert_null(bind_with(*state, "craete", "x", &binding));
    assert_repr(*state, binding.warnings, "[\"x.y ignores the argument 'craete' (did you mean 'create'?)\"]");
}

static void bad_arguments_are_named(void **state)
{
    struct binding binding;
    assert_string_equal(bind_with(*state, "count", "many", &binding),
                        "x.y: argument 'count' must be a whole number, not this str");
    assert_string_equal(bind_with(*state, "name", "/again", &binding), "x.y got multiple values for argument 'name'");
    assert_string_equal(bind_with(*state, "win_owner", "Admin", &binding),
                        "x.y: pinch does not support the argument 'win_owner': Windows only");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(defaults_groups_and_aliases_fill_the_struct),
        ARENA_TEST(quoted_false_is_false),
        ARENA_TEST(misspelling_warns_with_the_nearest_name),
        ARENA_TEST(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
