/* One declaration changing another: extend, the _in requisites, use, and exclude. */
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/text/glob.h"
#include "states/core/keywords.h"
#include "states/tree/compile/high.h"

struct editor {
    struct tree *tree;
    struct value *high;
    struct value *excluded_ids, *sls_patterns;
    struct value *excluded_sls; /* by name, whether a pattern matches it */
    /* Built when first needed. Each leads to a list of IDs. */
    struct value *by_name, *by_argument; /* by module, then by the argument's text */
    struct value *by_sls;
};

static const struct entry *first_state(const struct value *body)
{
    DICT_EACH (state, body) {
        if (!high_is_internal(state->key))
            return state;
    }
    return NULL;
}

static void index_add(struct value *index, const char *module, const char *text, struct value *id)
{
    struct value *ids = dict_child_list(dict_child(index, module), text);
    if (ids->length == 0 || ids->items[ids->length - 1] != id)
        list_add(ids, id);
}

static void index_arguments(struct editor *editor, struct value *id, const struct entry *state)
{
    LIST_EACH (argument, state->value) {
        const struct entry *pair = dict_length(argument) == 1 ? argument->entries : NULL;
        if (pair && value_text(pair->value))
            index_add(value_is_text(pair->key, "name") ? editor->by_name : editor->by_argument, state->key->text,
                      pair->value->text, id);
    }
}

static void build_indexes(struct editor *editor)
{
    if (editor->by_sls)
        return;
    editor->by_name = dict_new(editor->tree->arena);
    editor->by_argument = dict_new(editor->tree->arena);
    editor->by_sls = dict_new(editor->tree->arena);
    DICT_EACH (declaration, editor->high) {
        if (high_is_internal(declaration->key))
            continue;
        list_add(dict_child_list(editor->by_sls, dict_text(declaration->value, "__sls__", "")), declaration->key);
        DICT_EACH (state, declaration->value)
            index_arguments(editor, declaration->key, state);
    }
}

/* The IDs that `module: target` means. Failing ID and name, Salt takes any argument with that value. */
static const struct value *find_ids(struct editor *editor, const char *module, struct value *target)
{
    if (dict_get(dict_lookup(editor->high, target), module)) {
        struct value *ids = list_new(editor->tree->arena);
        list_add(ids, target);
        return ids;
    }
    build_indexes(editor);
    const struct value *ids = dict_lookup(dict_get(editor->by_name, module), target);
    if (ids)
        return ids;
    return dict_lookup(dict_get(editor->by_argument, module), target);
}

static struct editor editor_new(struct tree *tree, struct value *high)
{
    struct editor editor = { .tree = tree, .high = high };
    editor.excluded_ids = dict_new(tree->arena);
    editor.excluded_sls = dict_new(tree->arena);
    editor.sls_patterns = list_new(tree->arena);
    LIST_EACH (exclusion, dict_get(high, "__exclude__")) {
        const char *pattern = dict_text(exclusion, "sls", value_text(exclusion));
        struct value *id = dict_get(exclusion, "id");
        if (pattern)
            list_add_string(editor.sls_patterns, pattern);
        if (value_text(id))
            dict_put(editor.excluded_ids, id, id);
    }
    return editor;
}

/* Each SLS is held against the patterns once. */
static bool is_sls_excluded(struct editor *editor, const char *sls)
{
    if (!dict_get(editor->excluded_sls, sls)) {
        bool matched = false;
        LIST_EACH (pattern, editor->sls_patterns)
            matched |= glob_match(pattern->text, sls);
        dict_set_bool(editor->excluded_sls, sls, matched);
    }
    return dict_flag(editor->excluded_sls, sls, false);
}

/* `id` may be NULL. */
static bool is_excluded(struct editor *editor, const struct value *id, const struct value *body)
{
    return (id && dict_lookup(editor->excluded_ids, id)) || is_sls_excluded(editor, dict_text(body, "__sls__", ""));
}

/* Requisites add up; anything else replaces. Arguments may be shared, so they are never changed in place. */
static void merge_argument(struct arena *arena, struct value *arguments, struct value *argument)
{
    const struct entry *added = dict_at(argument, 0);
    bool merged = false;
    LIST_EACH (old, arguments) {
        const struct entry *present = dict_at(old, 0);
        bool same = added && present && value_equal(added->key, present->key);
        if (same && keyword_is_requisite(value_str(arena, added->key)) && value_is(added->value, V_LIST) &&
            value_is(present->value, V_LIST)) {
            struct value *joined = value_shallow_copy(arena, old);
            struct value *all = value_shallow_copy(arena, present->value);
            list_extend(all, added->value);
            dict_put(joined, added->key, all);
            list_set(arguments, old_index, joined);
        } else if (same || (value_text(argument) && value_text(old)) ||
                   (added && present && value_is_text(added->key, "name") && value_is_text(present->key, "names"))) {
            list_set(arguments, old_index, argument);
        } else {
            continue;
        }
        merged = true;
    }
    if (!merged)
        list_add(arguments, argument);
}

static void report_missing(struct tree *tree, const struct value *target, const struct value *from)
{
    const char *id = value_str(tree->arena, target);
    const char *saltenv = dict_text(from, "__env__", "base");
    const char *sls = dict_text(from, "__sls__", "base");
    tree_error(tree,
               "Cannot extend ID '%s' in '%s:%s'. It is not part of the high state.\n"
               "This is likely due to a missing include statement or an incorrectly typed ID.\n"
               "Ensure that a state with an ID of '%s' is available\nin environment '%s' and to SLS '%s'",
               id, saltenv, sls, id, saltenv, sls);
}

static void extend_body(struct arena *arena, struct value *body, const struct value *extension)
{
    DICT_EACH (state, extension) {
        struct value *arguments = dict_lookup(body, state->key);
        if (high_is_internal(state->key))
            continue;
        if (!arguments)
            dict_set(body, value_str(arena, state->key), state->value);
        if (!value_is(arguments, V_LIST))
            continue;
        LIST_EACH (argument, state->value)
            merge_argument(arena, arguments, argument);
    }
}

void high_apply_extend(struct tree *tree, struct value *high)
{
    struct editor editor = editor_new(tree, high);
    const struct value *extensions = dict_remove(high, "__extend__");
    LIST_EACH (item, extensions) {
        DICT_EACH (extension, item) {
            const struct entry *state = first_state(extension->value);
            struct value *body = dict_lookup(high, extension->key);
            if (!state || is_excluded(&editor, NULL, extension->value))
                continue;
            const struct value *ids =
                body ? NULL : find_ids(&editor, value_str(tree->arena, state->key), extension->key);
            if (list_length(ids) == 1)
                body = dict_lookup(high, list_at(ids, 0));
            if (value_is(body, V_DICT))
                extend_body(tree->arena, body, extension->value);
            else
                report_missing(tree, extension->key, extension->value);
        }
    }
}

/* A declaration's _in or use argument, being applied. */
struct inverse {
    struct editor *editor;
    struct value *additions; /* by ID, by module, by keyword: the value to merge in */
    const struct entry *declaration, *state;
    const char *keyword;
};

static bool is_inverse(const char *keyword)
{
    return text_equal(keyword, "use") ||
           (text_ends_with(keyword, "_in") && keyword_is_global(keyword) && !text_equal(keyword, "listen_in"));
}

static bool is_inherited(const char *keyword)
{
    static const char *const kept[] = { "name",   "names",  "require",     "watch",
                                        "prereq", "onfail", "onfail_stop", "onchanges" };
    for (size_t index = 0; index < ARRAY_LENGTH(kept); index++) {
        if (text_equal(keyword, kept[index]))
            return false;
    }
    return !is_inverse(keyword);
}

static bool has_argument(const struct value *arguments, const struct value *keyword)
{
    LIST_EACH (argument, arguments) {
        if (dict_lookup(argument, keyword))
            return true;
    }
    return false;
}

static void inherit(const struct inverse *inverse, const struct value *id, const char *module, const struct value *from)
{
    const struct value *own = dict_get(dict_lookup(inverse->editor->high, id), module);
    LIST_EACH (argument, from) {
        const struct entry *pair = dict_length(argument) == 1 ? argument->entries : NULL;
        if (pair && value_text(pair->key) && is_inherited(pair->key->text) && !has_argument(own, pair->key))
            dict_put(dict_child(dict_child(inverse->additions, id->text), module), pair->key, pair->value);
    }
}

static void apply_to_state(const struct inverse *inverse, const struct value *id, const char *module)
{
    struct arena *arena = inverse->editor->tree->arena;
    if (text_equal(inverse->keyword, "use")) {
        inherit(inverse, inverse->declaration->key, inverse->state->key->text,
                dict_get(dict_lookup(inverse->editor->high, id), module));
    } else if (text_equal(inverse->keyword, "use_in")) {
        inherit(inverse, id, module, inverse->state->value);
    } else {
        const char *requisite = arena_copy(arena, inverse->keyword, strcspn(inverse->keyword, "_"));
        struct value *reference = dict_new(arena);
        dict_put(reference, inverse->state->key, inverse->declaration->key);
        list_add(dict_child_list(dict_child(dict_child(inverse->additions, id->text), module), requisite), reference);
    }
}

static void apply_to_sls(const struct inverse *inverse, const struct value *sls)
{
    build_indexes(inverse->editor);
    const struct value *ids = dict_lookup(inverse->editor->by_sls, sls);
    LIST_EACH (id, ids) {
        const struct value *body = dict_lookup(inverse->editor->high, id);
        DICT_EACH (state, body) {
            if (!high_is_internal(state->key) && state != inverse->state)
                apply_to_state(inverse, id, state->key->text);
        }
    }
}

static void apply_to_reference(const struct inverse *inverse, const char *module, struct value *target)
{
    struct tree *tree = inverse->editor->tree;
    bool is_use = text_starts_with(inverse->keyword, "use");
    if (text_equal(module, "sls")) {
        apply_to_sls(inverse, target);
        return;
    }
    if (strchr(module, '.')) {
        tree_error(tree,
                   "Invalid requisite in %.*s: %s for %s, in SLS '%s'. Requisites must not contain dots, did you mean "
                   "'%.*s'?",
                   (int)strcspn(inverse->keyword, "_"), inverse->keyword, module, value_str(tree->arena, target),
                   dict_text(inverse->declaration->value, "__sls__", ""), (int)strcspn(module, "."), module);
        return;
    }
    const struct value *ids = find_ids(inverse->editor, module, target);
    if (list_length(ids) != 1 && !is_use) {
        report_missing(tree, target, inverse->declaration->value);
        return;
    }
    if (!ids)
        log_warning("%s in state '%s' names '%s: %s', which does not exist", inverse->keyword,
                    inverse->declaration->key->text, module, value_str(tree->arena, target));
    LIST_EACH (id, ids)
        apply_to_state(inverse, id, module);
}

static void apply_to_bare(const struct inverse *inverse, const struct value *target)
{
    const struct entry *state = first_state(dict_lookup(inverse->editor->high, target));
    if (state) {
        apply_to_state(inverse, target, state->key->text);
        return;
    }
    build_indexes(inverse->editor);
    DICT_EACH (module, inverse->editor->by_name) {
        const struct value *id = list_at(dict_lookup(module->value, target), 0);
        if (id) {
            apply_to_state(inverse, id, module->key->text);
            return;
        }
    }
    log_warning("%s in state '%s' names '%s', which does not exist", inverse->keyword, inverse->declaration->key->text,
                value_str(inverse->editor->tree->arena, target));
}

static void apply_inverse_arguments(struct inverse *inverse)
{
    struct tree *tree = inverse->editor->tree;
    LIST_EACH (argument, inverse->state->value) {
        const struct entry *pair = dict_at(argument, 0);
        inverse->keyword = pair ? value_text(pair->key) : NULL;
        if (!inverse->keyword || !is_inverse(inverse->keyword) || keyword_is_disabled(tree->job, inverse->keyword) ||
            is_excluded(inverse->editor, inverse->declaration->key, inverse->declaration->value))
            continue;
        DICT_EACH (reference, pair->value)
            apply_to_reference(inverse, value_str(tree->arena, reference->key), reference->value);
        LIST_EACH (item, pair->value) {
            if (dict_length(item) > 0)
                apply_to_reference(inverse, value_str(tree->arena, item->entries[0].key), item->entries[0].value);
            else if (value_text(item))
                apply_to_bare(inverse, item);
        }
    }
}

static void merge_additions(struct arena *arena, struct value *body, const struct value *additions)
{
    DICT_EACH (state, additions) {
        DICT_EACH (addition, state->value) {
            struct value *argument = dict_new(arena);
            dict_put(argument, addition->key, addition->value);
            merge_argument(arena, dict_lookup(body, state->key), argument);
        }
    }
}

void high_apply_inverse(struct tree *tree, struct value *high)
{
    struct editor editor = editor_new(tree, high);
    struct inverse inverse = { .editor = &editor, .additions = dict_new(tree->arena) };
    DICT_EACH (declaration, high) {
        if (high_is_internal(declaration->key))
            continue;
        inverse.declaration = declaration;
        DICT_EACH (state, declaration->value) {
            inverse.state = state;
            if (!high_is_internal(state->key))
                apply_inverse_arguments(&inverse);
        }
    }
    DICT_EACH (target, inverse.additions)
        merge_additions(tree->arena, dict_lookup(high, target->key), target->value);
}

void high_apply_exclude(struct tree *tree, struct value *high)
{
    if (!dict_get(high, "__exclude__"))
        return;
    struct editor editor = editor_new(tree, high);
    const struct value *all = value_shallow_copy(tree->arena, high);
    dict_clear(high);
    DICT_EACH (declaration, all) {
        if (!high_is_internal(declaration->key) && !is_excluded(&editor, declaration->key, declaration->value))
            dict_put(high, declaration->key, declaration->value);
    }
}
