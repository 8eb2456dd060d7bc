/* slsutil.*: helpers for templates. merging.c has those that merge. */
#include "common/base/buf.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "common/text/wrap.h"
#include "states/core/function.h"
#include "states/job/upstream.h"
#include "states/kit/serialize/serialize.h"
#include "states/tree/render/render.h"

#define BANNER_WIDTH_MAX 10000

struct renderer_args {
    const char *path;
    const char *string;
    const char *default_renderer;
    struct value *kwargs;
};

static const struct param renderer_params[] = {
    PARAM(renderer_args, path, P_STRING, .doc = "A salt:// URL or a local file."),
    PARAM(renderer_args, string, P_STRING, .doc = "The text, in place of a path."),
    PARAM(renderer_args, default_renderer, P_STRING, .fallback = "jinja|yaml", .doc = "Unless the text names its own."),
    PARAM(renderer_args, kwargs, P_KEYWORDS, .doc = "saltenv, and variables for the template."),
};

static int slsutil_renderer(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct renderer_args *args = bound;
    if (text_is_empty(args->path) == text_is_empty(args->string))
        return err_set(err, "%s", args->path ? "Must not pass both path and string." : "Must pass path or string.");
    struct render_source source = {
        .saltenv = dict_text(args->kwargs, "saltenv", "base"),
        .sls = dict_text(args->kwargs, "sls", NULL),
        .context = args->kwargs,
        .renderers = args->default_renderer,
    };
    struct upstream *upstream = call->job->upstream;
    if (text_is_empty(args->path)) {
        source.text = value_string(call->arena, args->string);
    } else if (text_starts_with(args->path, "salt://")) {
        source.name = text_after(args->path, "salt://");
        if (upstream->get_file(upstream, call->arena, source.saltenv, source.name, &source.path, err) < 0)
            return -1;
    } else {
        source.path = text_starts_with(args->path, "file://") ? text_after(args->path, "file://") : args->path;
    }
    if (source.path && fs_access(source.path, F_OK) < 0 && errno == ENOENT) {
        /* Trees rely on this to read files that a host may lack. */
        log_error("Template does not exist: %s", source.path);
        *ret = dict_new(call->arena);
        return 0;
    }
    return render_data(call->job, call->arena, &source, ret, err);
}

struct serializer_args {
    const char *serializer;
    struct value *data;
    struct value *options;
};

static const struct param serialize_params[] = {
    PARAM(serializer_args, serializer, P_STRING, .required = true, .doc = "json or yaml."),
    PARAM_NAMED(serializer_args, data, "obj", P_ANY, .required = true, .doc = "The data."),
    PARAM(serializer_args, options, P_KEYWORDS, .doc = "Such as indent, sort_keys and default_flow_style."),
};

static int slsutil_serialize(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct serializer_args *args = bound;
    return data_serialize(call->arena, args->serializer, args->data, args->options, ret, err);
}

static const struct param deserialize_params[] = {
    PARAM(serializer_args, serializer, P_STRING, .required = true, .doc = "json or yaml."),
    PARAM_NAMED(serializer_args, data, "stream_or_string", P_ANY, .required = true, .doc = "The text."),
};

static int slsutil_deserialize(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct serializer_args *args = bound;
    if (!value_text(args->data))
        return err_set(err, "cannot deserialize a %s: it must be text", value_type_name(args->data));
    return data_deserialize(call->arena, args->serializer, args->data, "the text", ret, err);
}

struct banner_args {
    int64_t width;
    const char *commentchar;
    const char *borderchar;
    const char *blockstart;
    const char *blockend;
    const char *title;
    const char *text;
    bool newline;
};

static const struct param banner_params[] = {
    PARAM(banner_args, width, P_INT, .fallback = "72", .doc = "Of each line."),
    PARAM(banner_args, commentchar, P_STRING, .fallback = "#", .doc = "Starts and ends each line."),
    PARAM(banner_args, borderchar, P_STRING, .fallback = "#", .doc = "Fills the first line and the last."),
    PARAM(banner_args, blockstart, P_STRING, .doc = "A line before it, such as /*."),
    PARAM(banner_args, blockend, P_STRING, .doc = "A line after it."),
    PARAM(banner_args, title, P_STRING, .doc = "Centred, in place of the usual warning."),
    PARAM(banner_args, text, P_STRING, .doc = "Wrapped, in place of the usual explanation."),
    PARAM(banner_args, newline, P_BOOL, .doc = "End with a newline."),
};

struct frame {
    struct value *lines;
    const char *left;
    const char *right;
    int64_t room; /* between the two and their spaces */
};

static int64_t characters(const char *text)
{
    return (int64_t)utf8_count(text, strlen(text));
}

static void add_paragraph(const struct frame *frame, const char *text, bool centred)
{
    struct arena *arena = frame->lines->arena;
    const struct value *lines = text_wrap(arena, text, (size_t)frame->room);
    LIST_EACH (line, lines) {
        int spare = (int)(frame->room - characters(line->text));
        /* Python's centring puts an odd space first only in an odd width. */
        int before = centred ? (spare / 2) + (int)(spare & frame->room & 1) : 0;
        list_add(frame->lines, value_printf(arena, "%s %*s%s%*s %s", frame->left, before, "", line->text,
                                            spare - before, "", frame->right));
    }
}

static struct value *filled_line(struct arena *arena, const char *left, const char *filler, int64_t count,
                                 const char *right)
{
    size_t length = 0;
    if (*filler)
        utf8_next(filler, strlen(filler), &length);
    struct buf line = { .arena = arena };
    buf_add_text(&line, left);
    for (int64_t index = 0; index < count; index++)
        buf_add(&line, filler, length);
    buf_add_text(&line, right);
    return buf_value(&line);
}

static int slsutil_banner(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct banner_args *args = bound;
    struct arena *arena = call->arena;
    const char *mark = args->commentchar;
    struct frame frame = { list_new(arena), text_strip_end(arena, mark), text_strip(arena, mark), 0 };
    if (args->width < 0 || args->width > BANNER_WIDTH_MAX)
        return err_set(err, "a banner's width must be from 0 to %d", BANNER_WIDTH_MAX);
    frame.room = args->width - characters(frame.left) - characters(frame.right) - 2;
    if (frame.room <= 0)
        return err_set(err, "Width is too small to render banner");
    struct value *border = filled_line(arena, mark, args->borderchar, frame.room + 2, frame.right);
    struct value *spacer = filled_line(arena, mark, " ", args->width - (2 * characters(mark)), mark);
    if (args->blockstart)
        list_add_string(frame.lines, args->blockstart);
    list_add(frame.lines, border);
    list_add(frame.lines, spacer);
    add_paragraph(&frame, args->title ? args->title : "THIS FILE IS MANAGED BY SALT - DO NOT EDIT", true);
    list_add(frame.lines, spacer);
    const char *text = args->text;
    if (!text)
        text = "The contents of this file are managed by Salt. Any changes to this file may be "
               "overwritten automatically and without warning.";
    add_paragraph(&frame, text, false);
    list_add(frame.lines, border);
    if (args->blockend)
        list_add_string(frame.lines, args->blockend);
    *ret = value_printf(arena, "%s%s", text_join(arena, frame.lines, "\n"), args->newline ? "\n" : "");
    return 0;
}

struct boolstr_args {
    struct value *value;
    struct value *yes;
    struct value *no;
};

static const struct param boolstr_params[] = {
    PARAM(boolstr_args, value, P_ANY, .required = true, .doc = "What to judge."),
    PARAM_NAMED(boolstr_args, yes, "true", P_ANY, .doc = "In place of the word true."),
    PARAM_NAMED(boolstr_args, no, "false", P_ANY, .doc = "In place of the word false."),
};

static int slsutil_boolstr(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct boolstr_args *args = bound;
    if (value_truthy(args->value))
        *ret = args->yes ? args->yes : value_string(call->arena, "true");
    else
        *ret = args->no ? args->no : value_string(call->arena, "false");
    return 0;
}

enum kind {
    KIND_FILE = 1,
    KIND_FOLDER = 2,
    KIND_ANY = KIND_FILE | KIND_FOLDER
};

/* 1, 0, or -1 for an error. */
static int tree_has(struct call *call, const char *saltenv, const char *path, enum kind kinds, struct err *err)
{
    struct upstream *upstream = call->job->upstream;
    struct value *files = NULL;
    struct value *folders = NULL;
    if ((kinds & KIND_FILE) && upstream->list(upstream, call->arena, LISTING_FILES, saltenv, path, &files, err) < 0)
        return -1;
    if ((kinds & KIND_FOLDER) &&
        upstream->list(upstream, call->arena, LISTING_FOLDERS, saltenv, path, &folders, err) < 0)
        return -1;
    return list_contains_text(files, path) || list_contains_text(folders, path);
}

struct path_args {
    const char *path;
    const char *saltenv;
    struct value *filenames;
};

static const struct param exists_params[] = {
    PARAM(path_args, path, P_STRING, .required = true, .doc = "A path in the state tree."),
    PARAM(path_args, saltenv, P_STRING, .fallback = "base", .doc = "The environment."),
};

static int slsutil_exists(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct path_args *args = bound;
    int found = tree_has(call, args->saltenv, args->path, (enum kind)call->function->variant, err);
    *ret = value_bool(found > 0);
    return found < 0 ? -1 : 0;
}

static const struct param findup_params[] = {
    PARAM_NAMED(path_args, path, "startpath", P_STRING, .fallback = "", .doc = "A folder in the state tree."),
    PARAM(path_args, filenames, P_LIST, .required = true, .doc = "The names to look for."),
    PARAM(path_args, saltenv, P_STRING, .fallback = "base", .doc = "The environment."),
};

static int slsutil_findup(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct path_args *args = bound;
    const char *folder = *args->path ? path_normal(call->arena, args->path) : "";
    if (text_equal(folder, "."))
        folder = "";
    int found = *folder ? tree_has(call, args->saltenv, folder, KIND_ANY, err) : 1;
    if (found <= 0)
        return found < 0 ? -1 : err_set(err, "Starting path not found in the state tree: %s", folder);
    for (;; folder = path_dirname(call->arena, folder)) {
        LIST_EACH (name, args->filenames) {
            const char *path = path_join(call->arena, folder, value_str(call->arena, name));
            found = tree_has(call, args->saltenv, path, KIND_ANY, err);
            *ret = value_string(call->arena, path);
            if (found)
                return found < 0 ? -1 : 0;
        }
        if (!*folder)
            return err_set(err, "File pattern(s) not found in path ancestry");
    }
}

static const struct function slsutil_functions[] = {
    { "slsutil.renderer", slsutil_renderer, SIGNATURE(renderer_args, renderer_params),
      .doc = "Render a file or a string as an SLS file is rendered." },
    { "slsutil.serialize", slsutil_serialize, SIGNATURE(serializer_args, serialize_params),
      .doc = "Turn data into text." },
    { "slsutil.deserialize", slsutil_deserialize, SIGNATURE(serializer_args, deserialize_params),
      .doc = "Turn text into data." },
    { "slsutil.banner", slsutil_banner, SIGNATURE(banner_args, banner_params),
      .doc = "Return a comment box that warns against editing a file." },
    { "slsutil.boolstr", slsutil_boolstr, SIGNATURE(boolstr_args, boolstr_params),
      .doc = "Return a word for a value's truth." },
    { "slsutil.file_exists", slsutil_exists, SIGNATURE(path_args, exists_params),
      .doc = "Say whether the state tree has a file.", .variant = KIND_FILE },
    { "slsutil.dir_exists", slsutil_exists, SIGNATURE(path_args, exists_params),
      .doc = "Say whether the state tree has a folder.", .variant = KIND_FOLDER },
    { "slsutil.path_exists", slsutil_exists, SIGNATURE(path_args, exists_params),
      .doc = "Say whether the state tree has a file or folder.", .variant = KIND_ANY },
    { "slsutil.findup", slsutil_findup, SIGNATURE(path_args, findup_params),
      .doc = "Find the nearest file of a name, in a folder or above it." },
};
REGISTER_FUNCTIONS(slsutil_functions);
