#include "tests/unit/unit.h"

#include "states/tree/fileserver/chain.h"

/* A file server whose files map to their local paths. */
struct server {
    struct upstream upstream;
    struct value *files;
    bool is_broken;
};

static int get_file(struct upstream *self, struct arena *arena, const char *saltenv, const char *path,
                    const char **local_path, struct err *err)
{
    const struct server *server = (struct server *)self;
    if (server->is_broken)
        return err_set(err, "broken");
    *local_path = dict_text(server->files, path, NULL);
    return *local_path ? 0 : err_set_kind(err, ERR_MISSING, "missing");
}

static int list(struct upstream *self, struct arena *arena, enum listing what, const char *saltenv, const char *prefix,
                struct value **ret, struct err *err)
{
    const struct server *server = (struct server *)self;
    if (server->is_broken)
        return err_set(err, "broken");
    *ret = what == LISTING_SYMLINKS ? server->files : dict_keys(arena, server->files);
    return 0;
}

static struct upstream *server_with(struct arena *arena, const char *name, bool is_broken)
{
    struct server *server = ARENA_NEW(arena, struct server);
    *server = (struct server){ { .get_file = get_file, .list = list }, dict_new(arena), is_broken };
    dict_set_string(server->files, "both", name);
    dict_set_string(server->files, name, name);
    return &server->upstream;
}

static void the_first_server_that_has_a_file_gives_it(void **state)
{
    struct upstream *servers[] = { server_with(*state, "z", false), server_with(*state, "a", false) };
    struct upstream *chain = chain_upstream(*state, servers, 2);
    struct err err = { .arena = *state };
    const char *found;
    assert_int_equal(chain->get_file(chain, *state, "base", "both", &found, &err), 0);
    assert_string_equal(found, "z");
    assert_int_equal(chain->get_file(chain, *state, "base", "a", &found, &err), 0);
    assert_string_equal(found, "a");
    assert_int_equal(chain->get_file(chain, *state, "base", "neither", &found, &err), -1);
    assert_int_equal(err.kind, ERR_MISSING);
}

static void listings_are_merged(void **state)
{
    struct upstream *servers[] = { server_with(*state, "z", false), server_with(*state, "a", false) };
    struct upstream *chain = chain_upstream(*state, servers, 2);
    struct err err = { .arena = *state };
    struct value *listed;
    assert_int_equal(chain->list(chain, *state, LISTING_FILES, "base", "", &listed, &err), 0);
    assert_repr(*state, listed, "['a', 'both', 'z']");
    assert_int_equal(chain->list(chain, *state, LISTING_SYMLINKS, "base", "", &listed, &err), 0);
    assert_repr(*state, listed, "{'both': 'z', 'a': 'a', 'z': 'z'}");
}

static void a_failed_server_is_not_passed_over(void **state)
{
    struct upstream *servers[] = { server_with(*state, "z", true), server_with(*state, "a", false) };
    struct upstream *chain = chain_upstream(*state, servers, 2);
    struct err err = { .arena = *state };
    const char *found;
    struct value *listed;
    assert_int_equal(chain->get_file(chain, *state, "base", "both", &found, &err), -1);
    assert_int_equal(chain->list(chain, *state, LISTING_FILES, "base", "", &listed, &err), -1);
    assert_int_equal(chain->failures, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(the_first_server_that_has_a_file_gives_it),
        ARENA_TEST(listings_are_merged),
        ARENA_TEST(a_failed_server_is_not_passed_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
