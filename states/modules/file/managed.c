/* file.managed. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "states/core/state.h"
#include "states/facts/data.h"
#include "states/facts/grains/grains.h"
#include "states/facts/pillar.h"
#include "states/modules/file/edit/texts.h"
#include "states/modules/file/managed_file.h"

struct managed_args {
    const char *name;
    struct value *source;
    struct value *mode;
    struct value *dir_mode;
    struct source_checks checks;
    struct source_template template;
    struct owner_args owner;
    bool makedirs;
    bool replace;
    bool create;
    bool contents_newline;
    bool allow_empty;
    struct value *contents;
    struct value *contents_pillar;
    struct value *contents_grains;
    const char *contents_delimiter;
    const char *encoding;
    const char *encoding_errors;
    struct file_options options;
    struct value *extras;
};

static const struct param managed_params[] = {
    PARAM(managed_args, name, P_ABS_PATH, .required = true, .doc = "The file."),
    PARAM(managed_args, source, P_ANY, .doc = "A salt://, http(s):// or local source, or a list to take the first of."),
    PARAM(managed_args, contents, P_ANY, .doc = "The content, as a text or a list of lines."),
    PARAM(managed_args, contents_pillar, P_ANY, .doc = "The pillar key that holds the content, or a list of keys."),
    PARAM(managed_args, contents_grains, P_ANY, .doc = "The grain that holds the content, or a list of grains."),
    PARAM_GROUP(managed_args, owner, owner_params),
    PARAM(managed_args, mode, P_ANY, .alias = "file_mode", .doc = "The mode in octal, or `keep` for the source's."),
    PARAM(managed_args, makedirs, P_BOOL, .doc = "Create missing parent folders."),
    PARAM(managed_args, dir_mode, P_ANY, .doc = "Their mode; by default the file's, with the right to search."),
    PARAM(managed_args, replace, P_BOOL, .fallback = "true", .doc = "False keeps an existing file's content."),
    PARAM(managed_args, create, P_BOOL, .fallback = "true", .doc = "False leaves a missing file missing."),
    PARAM_GROUP(managed_args, template, source_template_params),
    PARAM(managed_args, contents_newline, P_BOOL, .fallback = "true", .doc = "End the contents with a newline."),
    PARAM(managed_args, contents_delimiter, P_STRING, .fallback = ":", .doc = "What separates the parts of a key."),
    PARAM(managed_args, allow_empty, P_BOOL, .fallback = "true", .doc = "False fails on empty contents."),
    PARAM(managed_args, encoding, P_OPTIONAL_STRING, .doc = "Write the contents in this encoding."),
    PARAM(managed_args, encoding_errors, P_STRING, .fallback = "strict",
          .doc = "For characters that it lacks: strict, ignore, replace, xmlcharrefreplace or backslashreplace."),
    PARAM_GROUP(managed_args, checks, source_check_params),
    PARAM_GROUP(managed_args, options, file_option_params),
    PARAM(managed_args, extras, P_KEYWORDS, .doc = "More variables for a source that is a template."),
};

static int count_contents(const struct managed_args *args)
{
    return !value_is_none(args->contents) + !value_is_none(args->contents_pillar) +
           !value_is_none(args->contents_grains);
}

static int check_arguments(const struct managed_args *args, struct err *err)
{
    int count = count_contents(args);
    if (count > 0 && (value_truthy(args->source) || mode_is_keep(args->mode)))
        return err_set_kind(err, ERR_USAGE,
                            "%s cannot be used in combination with 'contents', 'contents_pillar', or 'contents_grains'",
                            value_truthy(args->source) ? "'source'" : "Mode preservation");
    if (count > 1)
        return err_set_kind(err, ERR_USAGE,
                            "Only one of 'contents', 'contents_pillar', and 'contents_grains' is permitted");
    return 0;
}

static int look_up(struct plan *plan, const struct managed_args *args, const struct value *key, struct value **ret,
                   struct err *err)
{
    bool in_pillar = !value_is_none(args->contents_pillar);
    struct value *data = in_pillar ? NULL : job_grains(plan->job);
    if (in_pillar && job_pillar(plan->job, &data, err) < 0)
        return -1;
    *ret = data_lookup(plan->arena, data, key, args->contents_delimiter);
    if (!*ret)
        return err_set(err, "%s %s does not exist", in_pillar ? "Pillar" : "Grain", value_str(plan->arena, key));
    return 0;
}

static int find_contents(struct plan *plan, const struct managed_args *args, struct value **ret, struct err *err)
{
    const struct value *keys = value_is_none(args->contents_pillar) ? args->contents_grains : args->contents_pillar;
    *ret = args->contents;
    if (value_is_none(keys))
        return texts_refuse_mapping("contents", args->contents, err);
    if (!value_is(keys, V_LIST))
        return look_up(plan, args, keys, ret, err);
    struct value *parts = list_new(plan->arena);
    LIST_EACH (key, keys) {
        if (look_up(plan, args, key, ret, err) < 0)
            return -1;
        if (value_is(*ret, V_LIST) || value_is(*ret, V_DICT))
            return err_set(err, "%s holds a %s, but each of several keys must hold text", value_str(plan->arena, key),
                           value_type_name(*ret));
        list_add(parts, *ret);
    }
    *ret = value_string(plan->arena, text_join(plan->arena, parts, "\n"));
    return 0;
}

static bool ends_line(uint32_t character)
{
    return (character >= '\n' && character <= '\r') || (character >= 0x1C && character <= 0x1E) || character == 0x85 ||
           character == 0x2028 || character == 0x2029;
}

/* Ends each line with LF, whichever of Python's line ends it had. */
static void add_lines(struct buf *out, const char *text, size_t length)
{
    size_t start = 0;
    for (size_t at = 0; at < length;) {
        size_t end = at;
        uint32_t character = utf8_next(text, length, &at);
        if (!ends_line(character) && at < length)
            continue;
        buf_add(out, text + start, (ends_line(character) ? end : at) - start);
        buf_add_char(out, '\n');
        at += character == '\r' && text[at] == '\n';
        start = at;
    }
}

static struct value *as_lines(struct arena *arena, struct value *contents, bool last_newline)
{
    struct buf text = { .arena = arena };
    size_t count = value_is(contents, V_LIST) ? contents->length : 1;
    for (size_t index = 0; index < count; index++) {
        const struct value *part = value_is(contents, V_LIST) ? contents->items[index] : contents;
        if (!value_text(part) || value_spelling(part))
            part = value_string(arena, value_as_written(arena, part));
        add_lines(&text, part->text, part->length);
    }
    while (!last_newline && text.length > 0 && text.data[text.length - 1] == '\n')
        buf_set_length(&text, text.length - 1);
    return buf_value(&text);
}

static int refuse_empty(struct arena *arena, const struct managed_args *args, struct err *err)
{
    const char *what = "'contents'";
    if (value_truthy(args->contents_pillar))
        what = arena_printf(arena, "contents_pillar %s", value_str(arena, args->contents_pillar));
    if (value_truthy(args->contents_grains))
        what = arena_printf(arena, "contents_grains %s", value_str(arena, args->contents_grains));
    return err_set(err,
                   "%s value would result in empty contents. Set allow_empty to True to allow the managed file to be "
                   "empty.",
                   what);
}

/* Sets the file's text, unless the contents turn out to be null. */
static int take_contents(struct plan *plan, const struct managed_args *args, struct managed_file *file, struct err *err)
{
    struct value *contents;
    if (find_contents(plan, args, &contents, err) < 0)
        return -1;
    if (value_is_none(contents))
        return 0;
    if (!args->allow_empty && !value_truthy(contents) && !value_spelling(contents))
        return refuse_empty(plan->arena, args, err);
    if (value_is(contents, V_LIST) && contents->length == 0)
        return err_set(err, "Contents specified by contents/contents_pillar/contents_grains is not a string or list of "
                            "strings, and is not binary data. SLS is likely malformed.");
    bool templated = !text_is_empty(args->template.engine);
    if (value_text(contents) && !utf8_valid(contents->text, contents->length)) {
        file->text = contents;
        if (templated)
            return err_set(err, "Contents specified by contents/contents_pillar/contents_grains appears to be "
                                "binary data, and as will not be able to be treated as a Jinja template.");
        return 0;
    }
    contents = as_lines(plan->arena, contents, args->contents_newline);
    if (templated &&
        source_render(plan->job, plan->arena, contents, plan_saltenv(plan), &args->template, NULL, &contents, err) < 0)
        return -1;
    file->text = contents;
    return managed_encode(plan->arena, args->encoding, args->encoding_errors, &file->text, err);
}

static int take_source(struct plan *plan, const struct managed_args *args, struct managed_file *file, bool exists,
                       struct err *err)
{
    struct source source = {
        .url = args->source,
        .saltenv = plan_saltenv(plan),
        .checks = args->checks,
        .target = args->name,
        .reuse_target = exists && text_is_empty(args->template.engine),
    };
    struct source_file *fetched = ARENA_NEW(plan->arena, struct source_file);
    file->source = fetched;
    file->checks = &args->checks;
    if (source_fetch(plan->job, plan->arena, &source, fetched, err) == 0 &&
        managed_take_source(plan, file, args->mode, &args->template, args->extras, err) == 0)
        return 0;
    if (err->errnum == EBADMSG)
        return -1;
    return err_note(err, "Unable to manage file");
}

static int managed_state(struct plan *plan, const void *bound, struct err *err)
{
    const struct managed_args *args = bound;
    struct managed_file *file = ARENA_NEW(plan->arena, struct managed_file);
    *file = (struct managed_file){ .name = args->name, .options = &args->options, .makedirs = args->makedirs };
    if (managed_check_extras(plan, &args->template, args->extras, err) < 0)
        return -1;
    if (check_arguments(args, err) < 0 || take_contents(plan, args, file, err) < 0)
        return -1;
    if (!args->create && !fs_peek_type(args->name, S_IFREG))
        return plan_unchanged(plan, "File %s is not present and is not set for creation", args->name);

    FS_PLACE(place);
    if (ownership_plan(plan, &args->owner, mode_is_keep(args->mode) ? NULL : args->mode, &file->ownership, err) < 0 ||
        managed_locate(plan, file, &place, err) < 0)
        return -1;
    bool has_source = value_truthy(args->source);
    if (place.exists && (!args->replace || (!has_source && !file->text)))
        return managed_plan_attributes(plan, file, &place, err);
    if (value_is(args->source, V_LIST) && !has_source && !file->text)
        return err_set(err, "Unable to manage file: none of the specified sources were found");
    if (has_source && take_source(plan, args, file, fs_is_file(&place), err) < 0)
        return -1;
    if (has_source && file->source->kind == SOURCE_LOCAL && !S_ISREG(file->source->local_mode))
        return err_set(err, "Unable to manage file: Local file source %s is not a regular file", file->source->path);
    if (has_source && file->source->is_target)
        return managed_plan_attributes(plan, file, &place, err);
    if (ownership_of_folders(plan->arena, &file->ownership, args->dir_mode, &file->folders, err) < 0)
        return -1;
    return managed_plan(plan, file, &place, err);
}

static const struct state managed_states[] = {
    { "file.managed", managed_state, .signature = SIGNATURE(managed_args, managed_params),
      .doc = "Keep a file's content, owner and mode.", .manages = &file_kind },
};
REGISTER_STATES(managed_states);
