/* Prints docs/reference.md from the tables of states and functions. */
#include <stdio.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/core/state.h"

struct page {
    struct arena *arena;
    struct value *tables; /* the text of each argument table so far, to the name that it stands under */
};

static const char *escaped(struct arena *arena, const char *text)
{
    static const char *const special[] = { "\\", "|", "*", "<" };
    for (size_t index = 0; index < ARRAY_LENGTH(special); index++)
        text = text_replace(arena, text, special[index], arena_printf(arena, "\\%s", special[index]));
    return text;
}

static void add_row(struct buf *out, const struct param *row)
{
    const char *stars = row->type == P_KEYWORDS ? "**" : "";
    buf_printf(out, "| `%s%s`", row->type == P_REST ? "*" : stars, row->name);
    if (row->alias)
        buf_printf(out, ", `%s`", row->alias);
    buf_add_text(out, row->required ? " | required" : " |");
    if (!row->required && !text_is_empty(row->fallback))
        buf_printf(out, " `%s`",
                   text_replace(out->arena, text_replace(out->arena, row->fallback, "|", "\\|"), "\n", "\\n"));
    buf_printf(out, " | %s |\n", escaped(out->arena, row->doc ? row->doc : ""));
}

/* The names of one type of row, with those that share a reason together. */
static void add_unused(struct buf *out, const char *heading, const struct param *rows, size_t count, int type,
                       bool is_refused)
{
    struct value *by_reason = dict_new(out->arena);
    for (size_t index = 0; index < count; index++) {
        if (rows[index].type == type && rows[index].is_refused == is_refused)
            list_add_string(dict_child_list(by_reason, rows[index].doc), rows[index].name);
    }
    DICT_EACH (pair, by_reason)
        buf_printf(out, "%s`%s` (%s)%s", pair_index ? "; " : heading, text_join(out->arena, pair->value, "`, `"),
                   escaped(out->arena, pair->key->text), pair_index + 1 == by_reason->length ? ".\n" : "");
}

static const char *arguments_text(struct arena *arena, const struct signature *signature)
{
    struct param rows[PARAMS_MAX];
    size_t count = params_flatten(signature, rows);
    struct buf out = { .arena = arena };
    for (size_t index = 0; index < count; index++) {
        if (rows[index].type >= P_IGNORED)
            continue;
        if (!out.length)
            buf_add_text(&out, "\n| Argument | Default | Meaning |\n|---|---|---|\n");
        add_row(&out, &rows[index]);
    }
    add_unused(&out, "\nIgnored: ", rows, count, P_IGNORED, false);
    add_unused(&out, "\nNeeds Salt's library: ", rows, count, P_UNSUPPORTED, false);
    add_unused(&out, "\nNot supported: ", rows, count, P_UNSUPPORTED, true);
    return buf_text(&out);
}

static void print_entry(struct page *page, const char *name, const char *doc, const struct signature *signature)
{
    const char *arguments = arguments_text(page->arena, signature), *same = dict_text(page->tables, arguments, NULL);
    printf("\n#### `%s`\n\n%s", name, escaped(page->arena, doc ? doc : ""));
    if (same && *arguments) {
        printf(" Takes the arguments of `%s`.\n", same);
        return;
    }
    printf("\n%s", arguments);
    dict_set_string(page->tables, arguments, name);
}

static struct value *by_module(struct arena *arena, const struct value *names)
{
    struct value *modules = dict_new(arena);
    LIST_EACH (name, names)
        list_add(dict_child_list(modules, arena_copy(arena, name->text, strcspn(name->text, "."))), name);
    return modules;
}

static void print_index(const char *heading, const char *kind, const struct value *modules)
{
    printf("\n**%s:**", heading);
    DICT_EACH (module, modules)
        printf("%s\n[%s](#%s-%s)", module_index ? "," : "", module->key->text, module->key->text, kind);
    puts(".");
}

static void print_modules(struct arena *arena, const char *kind, const struct value *modules)
{
    DICT_EACH (module, modules) {
        struct page page = { arena, dict_new(arena) };
        printf("\n### %s %s\n", module->key->text, kind);
        LIST_EACH (name, module->value) {
            const struct state *state = text_equal(kind, "states") ? state_find(name->text) : NULL;
            const struct function *function = state ? NULL : function_find(name->text);
            if (function)
                print_entry(&page, name->text, function->doc, &function->signature);
            else if (state)
                print_entry(&page, name->text,
                            arena_printf(arena, "%s%s", state->doc, state->watch ? " Reacts to `watch`." : ""),
                            &state->signature);
        }
    }
}

int main(void)
{
    AUTO_ARENA struct arena *arena = arena_new();
    const struct value *states = by_module(arena, state_names(arena));
    const struct value *functions = by_module(arena, function_names(arena));
    puts("# Reference\n\n"
         "The states and functions that pinch runs natively. `./dev reference` writes this page from the parameter\n"
         "tables, which also feed `pinch call --doc NAME` and `sys.state_doc`.\n\n"
         "Arguments are listed in positional order. An argument that is not supported fails the call when it is set.\n"
         "Every state also takes the requisites and global arguments of [states.md](states.md).");
    print_index("States", "states", states);
    print_index("Functions", "functions", functions);
    puts("\n## States");
    print_modules(arena, "states", states);
    puts("\n## Functions");
    print_modules(arena, "functions", functions);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
