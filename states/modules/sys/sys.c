/* sys.*: what pinch can do, from the tables of functions and states. */
#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/text/glob.h"
#include "states/core/function.h"
#include "states/core/lookup.h"
#include "states/core/state.h"
#include "states/tree/render/renderer.h"

enum catalogue {
    FUNCTIONS,
    STATES
};

struct sys_args {
    struct value *names;
};

static const struct param sys_params[] = {
    PARAM(sys_args, names, P_REST, .doc = "Modules, full names or globs. None means all."),
    PARAM_EXTRAS_IGNORED,
};

/* A pattern is a glob, or a module with or without its dot. An empty one covers all. */
static bool pattern_covers(const char *pattern, const char *name)
{
    const char *rest = text_after(name, pattern);
    if (rest && (*rest == '.' || !*pattern || text_ends_with(pattern, ".")))
        return true;
    return glob_match(pattern, name);
}

static bool is_wanted(const struct value *patterns, const char *name)
{
    LIST_EACH (pattern, patterns) {
        if (value_text(pattern) && pattern_covers(pattern->text, name))
            return true;
    }
    return patterns->length == 0;
}

static struct value *only_wanted(struct call *call, const struct sys_args *args, const struct value *names)
{
    struct value *wanted = list_new(call->arena);
    LIST_EACH (name, names) {
        if (is_wanted(args->names, name->text))
            list_add(wanted, name);
    }
    return wanted;
}

static struct value *builtin_names(struct call *call, const struct sys_args *args)
{
    if (call->function->variant == STATES)
        return only_wanted(call, args, state_names(call->arena));
    return only_wanted(call, args, function_names(call->arena));
}

static enum name_kind kind_of(const struct call *call)
{
    return call->function->variant == STATES ? NAME_STATE : NAME_FUNCTION;
}

static struct value *all_names(struct call *call, const struct sys_args *args)
{
    return only_wanted(call, args, lookup_names(call->job, call->arena, kind_of(call)));
}

static int list_functions(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = all_names(call, bound);
    return 0;
}

static int list_modules(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *names;
    struct value *modules = dict_new(call->arena);
    if (list_functions(call, bound, &names, err) < 0)
        return -1;
    LIST_EACH (name, names)
        dict_put(modules, value_string_n(call->arena, name->text, strcspn(name->text, ".")), name);
    *ret = dict_keys(call->arena, modules);
    list_sort(*ret);
    return 0;
}

static int list_renderers(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = only_wanted(call, bound, renderer_names(call->arena));
    return 0;
}

struct description {
    const char *doc;
    struct param rows[PARAMS_MAX];
    size_t count;
};

static void describe(const struct call *call, const char *name, struct description *ret)
{
    if (call->function->variant == STATES) {
        const struct state *state = state_find(name);
        ret->doc = state->doc;
        ret->count = params_flatten(&state->signature, ret->rows);
    } else {
        const struct function *function = function_find(name);
        ret->doc = function->doc;
        ret->count = params_flatten(&function->signature, ret->rows);
    }
}

static void add_row(struct buf *out, const struct param *row)
{
    buf_add_text(out, "\n    ");
    if (row->type == P_KEYWORDS)
        buf_add_text(out, "**");
    else if (row->type == P_REST)
        buf_add_text(out, "*");
    buf_add_text(out, row->name);
    if (row->fallback)
        buf_printf(out, "=%s", *row->fallback ? row->fallback : "''");
    if (row->required)
        buf_add_text(out, " (required)");
    if (row->alias)
        buf_printf(out, " (or %s)", row->alias);
    if (row->type == P_IGNORED)
        buf_printf(out, ": Ignored: %s.", row->doc);
    else if (row->is_refused)
        buf_printf(out, ": Not supported: %s.", row->doc);
    else if (row->type == P_UNSUPPORTED)
        buf_printf(out, ": Needs Salt's library: %s.", row->doc);
    else if (row->doc)
        buf_printf(out, ": %s", row->doc);
}

static int sys_doc(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct value *names = builtin_names(call, bound);
    /* Asking Python is slow, so it is spared where a built-in answers. */
    bool built_in = names->length > 0;
    if (!built_in)
        names = all_names(call, bound);
    *ret = dict_new(call->arena);
    LIST_EACH (name, names) {
        if (!built_in || lookup_tree_has(call->job, kind_of(call), name->text)) {
            const struct value *described =
                python_bridge()->describe(call->job, call->arena, kind_of(call), name->text);
            dict_set_string(*ret, name->text, dict_text(described, "doc", NULL));
            continue;
        }
        struct description description;
        describe(call, name->text, &description);
        struct buf out = { .arena = call->arena };
        buf_printf(&out, "\n    %s\n", description.doc ? description.doc : "");
        for (size_t index = 0; index < description.count; index++) {
            if (description.rows[index].type != P_EXTRAS_IGNORED)
                add_row(&out, &description.rows[index]);
        }
        dict_set_string(*ret, name->text, arena_printf(call->arena, "%s\n", text_strip_end(call->arena, out.data)));
    }
    return 0;
}

static struct value *typed_default(struct arena *arena, const struct param *row)
{
    int64_t integer;
    if (!row->fallback)
        return row->type == P_BOOL ? value_bool(false) : value_null();
    if (row->type != P_STRING && (text_equal(row->fallback, "true") || text_equal(row->fallback, "false")))
        return value_bool(*row->fallback == 't');
    if (row->type != P_STRING && text_to_int(row->fallback, 10, &integer))
        return value_int(arena, integer);
    return value_string(arena, row->fallback);
}

/* As in Python, the defaults are those of the last arguments. */
static struct value *argspec_of(struct arena *arena, const struct description *description)
{
    struct value *names = list_new(arena);
    struct value *defaults = list_new(arena);
    struct value *spec = dict_new(arena);
    bool rest = false;
    bool keywords = false;
    for (size_t index = 0; index < description->count; index++) {
        const struct param *row = &description->rows[index];
        rest = rest || row->type == P_REST;
        keywords = keywords || row->type == P_KEYWORDS || row->type == P_EXTRAS_IGNORED;
        if (!param_is_named(row))
            continue;
        list_add_string(names, row->name);
        if (!row->required || defaults->length)
            list_add(defaults, typed_default(arena, row));
    }
    dict_set(spec, "args", names->length ? names : value_null());
    dict_set(spec, "defaults", defaults->length ? defaults : value_null());
    dict_set(spec, "varargs", rest ? value_bool(true) : value_null());
    dict_set(spec, "kwargs", keywords ? value_bool(true) : value_null());
    return spec;
}

static int sys_argspec(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct value *names = builtin_names(call, bound);
    *ret = dict_new(call->arena);
    LIST_EACH (name, names) {
        struct description description;
        describe(call, name->text, &description);
        dict_put(*ret, name, argspec_of(call->arena, &description));
    }
    return 0;
}

/* Each job starts afresh, so there is nothing to reload. */
static int reload_modules(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_bool(true);
    return 0;
}

static const struct function sys_functions[] = {
    { "sys.doc", sys_doc, SIGNATURE(sys_args, sys_params), .doc = "Describe functions." },
    { "sys.state_doc", sys_doc, SIGNATURE(sys_args, sys_params), "Describe states.", .variant = STATES },
    { "sys.argspec", sys_argspec, SIGNATURE(sys_args, sys_params), .doc = "Return the arguments of functions." },
    { "sys.state_argspec", sys_argspec, SIGNATURE(sys_args, sys_params), "Return the arguments of states.",
      .variant = STATES },
    { "sys.list_functions", list_functions, SIGNATURE(sys_args, sys_params), .doc = "List functions." },
    { "sys.list_state_functions", list_functions, SIGNATURE(sys_args, sys_params), "List states.", .variant = STATES },
    { "sys.list_modules", list_modules, SIGNATURE(sys_args, sys_params), .doc = "List the modules of functions." },
    { "sys.list_state_modules", list_modules, SIGNATURE(sys_args, sys_params), "List the modules of states.",
      .variant = STATES },
    { "sys.list_renderers", list_renderers, SIGNATURE(sys_args, sys_params), .doc = "List renderers." },
    { "sys.reload_modules", reload_modules, .doc = "Return True: each job loads its modules anew." },
};
REGISTER_FUNCTIONS(sys_functions);

static const struct module sys_modules[] = {
    { "sys", .files = { { .name = "sysmod" } } },
};
REGISTER_MODULES(sys_modules);
