#include "tests/unit/unit.h"

#include "common/base/text.h"
#include "common/base/utf8.h"

static void dict_keeps_order_through_growth_and_removal(void **state)
{
    struct arena *arena = *state;
    struct value *dict = dict_new(arena);
    for (int number = 0; number < 5000; number++)
        dict_set_int(dict, arena_printf(arena, "key%d", number), number);
    assert_non_null(dict_remove(dict, "key0"));
    dict_set_int(dict, "key1", -1);

    assert_int_equal(dict_length(dict), 4999);
    assert_null(dict_get(dict, "key0"));
    assert_string_equal(dict_at(dict, 0)->key->text, "key1");
    for (int number = 2; number < 5000; number++)
        assert_int_equal(dict_int(dict, arena_printf(arena, "key%d", number), -1), number);
}

static void equal_numbers_are_one_key(void **state)
{
    struct arena *arena = *state;
    struct value *dict = dict_new(arena);
    dict_put(dict, value_int(arena, 1), value_string(arena, "int"));
    dict_put(dict, value_float(arena, 1.0), value_string(arena, "float"));
    dict_put(dict, value_bool(true), value_string(arena, "bool"));
    assert_repr(arena, dict, "{1: 'bool'}");
    assert_false(value_equal(value_int(arena, (INT64_C(1) << 53) + 1), value_float(arena, 0x1p53)));
}

static void floats_print_as_in_python(void **state)
{
    static const struct {
        double real;
        const char *text;
    } cases[] = {
        { 1.0, "1.0" },        { 0.1 + 0.2, "0.30000000000000004" }, { -0.0, "-0.0" },
        { 1e16, "1e+16" },     { 1e15, "1000000000000000.0" },       { 0.0001, "0.0001" },
        { 1.5e-5, "1.5e-05" }, { 123456.789, "123456.789" },         { 5e-324, "5e-324" },
    };
    for (size_t index = 0; index < ARRAY_LENGTH(cases); index++)
        assert_repr(*state, value_float(*state, cases[index].real), cases[index].text);
}

static void strings_print_as_in_python(void **state)
{
    struct value *list = list_of_strings(*state, "it's", "'\"", "caf\xc3\xa9\n", "\xc2\xa0\x01", "caf\xe9", NULL);
    assert_repr(*state, list, "[\"it's\", '\\'\"', 'caf\xc3\xa9\\n', '\\xa0\\x01', 'caf\\udce9']");
}

static void list_inside_itself_prints_and_copies(void **state)
{
    struct value *list = list_new(*state);
    list_add(list, list);
    assert_repr(*state, list, "[[...]]");
    assert_ptr_not_equal(value_copy(*state, list), list);
}

static void scratch_arena_goes_unless_a_value_escaped(void **state)
{
    struct arena *arena = *state;
    struct value *older = list_of_strings(arena, "a", NULL);
    size_t before = arena_used(arena);

    struct arena *unused = arena_scratch(arena);
    list_add(list_new(unused), older);
    arena_free(unused);
    assert_int_equal(arena_used(arena), before);

    struct arena *outer = arena_scratch(arena);
    struct arena *inner = arena_scratch(outer);
    struct value *escaping = list_new(inner);
    list_add(escaping, value_string(outer, "b"));
    list_add(older, escaping);
    arena_free(inner);
    arena_free(outer);
    assert_true(arena_used(arena) > before);
    assert_repr(arena, older, "['a', ['b']]");
}

static void stray_bytes_survive_decoding(void **state)
{
    const char text[] = "a\xe9\xc3\xa9\xed\xa0\x80\xf0\x9f\x98\x80\xc3";
    struct buf again = { .arena = *state };
    for (size_t offset = 0; offset < strlen(text);)
        utf8_add(&again, utf8_next(text, strlen(text), &offset));
    assert_string_equal(buf_text(&again), text);
    assert_false(utf8_valid(text, strlen(text)));
}

static void repair_replaces_each_stray_byte_and_nothing_else(void **state)
{
    const char text[] = "\xe9"
                        "a\xc3\xa9\xff\xfe\xf0\x9f\x98\x80\xc3";
    struct buf repaired = { .arena = *state };
    utf8_add_repaired(&repaired, text, strlen(text));
    assert_string_equal(buf_text(&repaired), "\uFFFDa\u00E9\uFFFD\uFFFD\U0001F600\uFFFD");
    assert_true(utf8_valid(buf_text(&repaired), repaired.length));
}

static void lines_lose_either_ending(void **state)
{
    const char text[] = "a\r\n\nb\rc";
    assert_repr(*state, text_lines(*state, text, strlen(text)), "['a', '', 'b\\rc']");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        ARENA_TEST(dict_keeps_order_through_growth_and_removal),
        ARENA_TEST(equal_numbers_are_one_key),
        ARENA_TEST(floats_print_as_in_python),
        ARENA_TEST(strings_print_as_in_python),
        ARENA_TEST(list_inside_itself_prints_and_copies),
        ARENA_TEST(scratch_arena_goes_unless_a_value_escaped),
        ARENA_TEST(stray_bytes_survive_decoding),
        ARENA_TEST(repair_replaces_each_stray_byte_and_nothing_else),
        ARENA_TEST(lines_lose_either_ending),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
