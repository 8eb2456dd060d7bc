/* file.find and file.grep. */
#include <glob.h>
#include <math.h>

#include "common/base/clock.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"
#include "common/fs/walk.h"
#include "common/text/glob.h"
#include "common/text/regex.h"
#include "states/core/function.h"
#include "states/host/spawn.h"
#include "states/host/write.h"
#include "states/kit/file/ownership.h"

struct find_args {
    const char *path;
    const char *name;
    const char *iname;
    const char *regex;
    const char *iregex;
    const char *type;
    const char *owner;
    const char *group;
    const char *size;
    const char *mtime;
    const char *grep;
    const char *print;
    const char *removable;
    struct value *actions;
    int64_t mindepth;
    struct optional_int maxdepth;
    bool test;
};

static const struct param find_params[] = {
    PARAM(find_args, path, P_PATH, .required = true, .doc = "Where to start; may be a glob."),
    PARAM(find_args, actions, P_REST, .doc = "`print` for print=path, or `delete` for delete=f."),
    PARAM(find_args, name, P_STRING, .doc = "A glob for the name."),
    PARAM(find_args, iname, P_STRING, .doc = "The same, in any case."),
    PARAM(find_args, regex, P_STRING, .doc = "A pattern for the start of the name."),
    PARAM(find_args, iregex, P_STRING, .doc = "The same, in any case."),
    PARAM(find_args, type, P_STRING, .doc = "Any of b, c, d, p, f, l and s."),
    PARAM(find_args, owner, P_STRING, .doc = "Users, between commas."),
    PARAM(find_args, group, P_STRING, .doc = "Groups, between commas."),
    PARAM(find_args, size, P_STRING, .doc = "Such as 5k; +5m for at least, -5m for at most."),
    PARAM(find_args, mtime, P_STRING, .doc = "At least this old, such as 1w2d or 3h; with a minus, at most."),
    PARAM(find_args, grep, P_STRING, .doc = "A pattern that the content must hold."),
    PARAM(find_args, mindepth, P_INT, .doc = "The least depth; the start has 0."),
    PARAM(find_args, maxdepth, P_OPTIONAL_INT, .doc = "The greatest depth."),
    PARAM(find_args, print, P_STRING, .doc = "What to return: path, name, size, type, mode, mtime, user, group, md5."),
    PARAM_NAMED(find_args, removable, "delete", P_STRING,
                .doc = "Remove what is found if it has one of these types; `a` for all."),
    PARAM(find_args, test, P_BOOL, .doc = "Only list what `delete` would remove."),
    PARAM_UNSUPPORTED(exec, "Run the command over the returned paths instead."),
};

struct finder {
    struct fs_failures failures;
    struct call *call;
    struct find_args args;
    struct regex *regex;
    struct regex *iregex;
    struct regex *grep;
    struct value *users, *groups; /* numbers */
    double size_min;
    double size_max;
    double mtime_min;
    double mtime_max;
    struct value *found;
};

static char type_letter(mode_t mode)
{
    static const mode_t types[] = { S_IFBLK, S_IFCHR, S_IFDIR, S_IFIFO, S_IFREG, S_IFLNK, S_IFSOCK };
    for (size_t row = 0; row < ARRAY_LENGTH(types); row++) {
        if (types[row] == (mode & S_IFMT))
            return "bcdpfls"[row];
    }
    return '?';
}

static struct value *words_of(struct arena *arena, const char *text)
{
    return text_words(arena, text_replace(arena, text, ",", " "));
}

static int parse_accounts(struct call *call, const char *text, bool users, struct value **ret, struct err *err)
{
    const struct value *names = text ? words_of(call->arena, text) : NULL;
    *ret = text ? list_new(call->arena) : NULL;
    LIST_EACH (name, names) {
        uint32_t id;
        if (users && !user_id_of(call->job, name, &id))
            return err_set_kind(err, ERR_USAGE, "no such user \"%s\"", name->text);
        if (!users && !group_id_of(call->job, name, &id))
            return err_set_kind(err, ERR_USAGE, "no such group \"%s\"", name->text);
        list_add(*ret, value_int(call->arena, id));
    }
    return 0;
}

static int parse_size(struct finder *finder, const char *text, struct err *err)
{
    static const char units[] = "bkmgt";
    const char *digits = text_lower(finder->call->arena, text + strspn(text, "+-"));
    char *end;
    double size = strtod(digits, &end);
    const char *unit = *end ? strchr(units, *end) : units;
    if (end == digits || !unit || (*end && end[1]))
        return err_set_kind(err, ERR_USAGE, "invalid size: \"%s\"", text);
    double scale = (double)((int64_t)1 << (10 * (unit - units)));
    finder->size_min = *text == '-' ? 0 : size * scale;
    if (*text != '+')
        finder->size_max = *text == '-' ? size * scale : (size + 1) * scale - 1;
    return 0;
}

static int parse_age(struct finder *finder, const char *text, struct err *err)
{
    static const char units[] = "wdhms";
    static const double lengths[] = { 604800, 86400, 3600, 60, 1 };
    const char *rest = text_lower(finder->call->arena, text + strspn(text, "+-"));
    double age = 0;
    while (*rest) {
        char *end;
        double count = strtod(rest, &end);
        const char *unit = strchr(units, *end ? *end : 'd');
        if (end == rest || !unit)
            return err_set_kind(err, ERR_USAGE, "invalid time interval: '%s'", text);
        age += count * lengths[unit - units];
        rest = end + (*end ? 1 : 0);
    }
    if (*text == '-')
        finder->mtime_min = clock_wall_seconds() - age;
    else
        finder->mtime_max = clock_wall_seconds() - age;
    return 0;
}

static int parse_criteria(struct finder *finder, struct err *err)
{
    struct arena *arena = finder->call->arena;
    const struct find_args *args = &finder->args;
    if (args->type && args->type[strspn(args->type, "bcdpfls, ")])
        return err_set_kind(err, ERR_USAGE, "invalid file type \"%s\"", args->type);
    if ((args->regex && regex_compile(arena, args->regex, 0, &finder->regex, err) < 0) ||
        (args->iregex && regex_compile(arena, args->iregex, REGEX_IGNORECASE, &finder->iregex, err) < 0) ||
        (args->grep && regex_compile(arena, args->grep, 0, &finder->grep, err) < 0) ||
        parse_accounts(finder->call, args->owner, true, &finder->users, err) < 0 ||
        parse_accounts(finder->call, args->group, false, &finder->groups, err) < 0 ||
        (args->size && parse_size(finder, args->size, err) < 0))
        return -1;
    if (!args->mtime)
        return 0;
    return parse_age(finder, args->mtime, err);
}

static bool fits_status(const struct finder *finder, struct arena *arena, const struct stat *status, bool is_link)
{
    const char *types = finder->args.type;
    double size = (double)status->st_size;
    double mtime = (double)status->st_mtime;
    return (!types || strchr(types, type_letter(status->st_mode)) || (is_link && strchr(types, 'l'))) &&
           (!finder->users || list_contains(finder->users, value_int(arena, status->st_uid))) &&
           (!finder->groups || list_contains(finder->groups, value_int(arena, status->st_gid))) &&
           size >= finder->size_min && size <= finder->size_max && mtime >= finder->mtime_min &&
           mtime <= finder->mtime_max;
}

/* 1 when it meets all criteria. */
static int fits(const struct finder *finder, const struct fs_place *place, const struct stat *status, struct err *err)
{
    const struct find_args *args = &finder->args;
    AUTO_ARENA struct arena *scratch = arena_scratch(finder->call->arena);
    const char *name = path_basename(place->path);
    int found = (!args->name || glob_match(args->name, name)) &&
                (!args->iname || glob_match(text_lower(scratch, args->iname), text_lower(scratch, name))) &&
                fits_status(finder, scratch, status, fs_is_link(place));
    if (found > 0 && finder->regex)
        found = regex_find(finder->regex, REGEX_MATCH, name, strlen(name), NULL, err);
    if (found > 0 && finder->iregex)
        found = regex_find(finder->iregex, REGEX_MATCH, name, strlen(name), NULL, err);
    if (found <= 0 || !finder->grep)
        return found;
    struct value *text;
    if (!fs_is_file(place))
        return 0;
    if (fs_read_place(scratch, place, FS_READ_MAX, &text, err) < 0)
        return -1;
    return regex_find(finder->grep, REGEX_SEARCH, text->text, text->length, NULL, err);
}

static int field_of(struct arena *arena, const char *field, const struct fs_place *place, const struct stat *status,
                    struct value **ret, struct err *err)
{
    const char *digest = "";
    if (text_equal(field, "path") || text_equal(field, "name"))
        *ret = value_string(arena, *field == 'p' ? place->path : path_basename(place->path));
    else if (text_equal(field, "size") || text_equal(field, "mtime"))
        *ret = value_int(arena, *field == 's' ? status->st_size : status->st_mtime);
    else if (text_equal(field, "mode"))
        *ret = value_int(arena, status->st_mode & ACCESSPERMS);
    else if (text_equal(field, "type"))
        *ret = value_printf(arena, "%c", type_letter(status->st_mode));
    else if (text_equal(field, "user") || text_equal(field, "group"))
        *ret = *field == 'u' ? user_name_of(arena, status->st_uid) : group_name_of(arena, status->st_gid);
    else if (!text_equal(field, "md5"))
        return err_set_kind(err, ERR_USAGE, "file.find cannot print '%s'", field);
    else if (fs_is_file(place) && fs_digest(arena, place, "md5", &digest, err) < 0)
        return -1;
    else
        *ret = value_string(arena, digest);
    return 0;
}

static int print_entry(const struct finder *finder, const struct fs_place *place, const struct stat *status,
                       struct err *err)
{
    struct arena *arena = finder->call->arena;
    const struct value *fields = words_of(arena, finder->args.print);
    struct value *row = list_new(arena);
    LIST_EACH (field, fields) {
        struct value *value;
        if (field_of(arena, field->text, place, status, &value, err) < 0)
            return -1;
        list_add(row, value);
    }
    list_add(finder->found, row->length == 1 ? row->items[0] : row);
    return 0;
}

static int visit(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    const struct finder *finder = context;
    const struct find_args *args = &finder->args;
    int64_t depth = *relative ? 1 : 0;
    for (const char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/'))
        depth++;
    struct stat status = place->status;
    if (fs_is_link(place))
        (void)fs_peek(place->path, FS_FOLLOW, &status);
    int found = depth >= args->mindepth ? fits(finder, place, &status, err) : 0;
    if (found < 0 || (found && args->print && print_entry(finder, place, &status, err) < 0))
        return -1;
    if (found && args->removable &&
        (strchr(args->removable, 'a') || strchr(args->removable, type_letter(status.st_mode)))) {
        list_add_string(finder->found, place->path);
        if (!args->test && host_remove_tree(finder->call->host, place->real, err) < 0)
            return -1;
        return FS_SKIP;
    }
    return args->maxdepth.set && depth >= args->maxdepth.value ? FS_SKIP : 0;
}

static int search_from(struct finder *finder, const char *path, struct err *err)
{
    struct arena *arena = finder->call->arena;
    FS_PLACE(start);
    FS_PLACE(folder);
    if (fs_locate(arena, path, FS_NO_FOLLOW | FS_FOR_SOURCE, &start, err) < 0)
        return -1;
    int verdict = start.exists ? visit(finder, &start, "", err) : FS_SKIP;
    if (verdict != 0 || !fs_peek_type(path, S_IFDIR))
        return verdict < 0 ? -1 : 0;
    if (fs_locate(arena, path, finder->args.removable ? FS_FOLLOW : FS_FOR_SOURCE, &folder, err) < 0)
        return -1;
    fs_walk_all(arena, &folder, &(struct fs_visitor){ .enter = visit, .context = finder }, &finder->failures, err);
    return 0;
}

static struct value *expand(struct arena *arena, const char *pattern)
{
    FS_WORKING_ON(pattern);
    glob_t found = { 0 };
    struct value *paths = list_new(arena);
    if (glob(pattern, GLOB_NOESCAPE, NULL, &found) == 0) {
        for (size_t index = 0; index < found.gl_pathc; index++)
            list_add_string(paths, found.gl_pathv[index]);
    }
    globfree(&found);
    return paths;
}

static int file_find(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct finder finder = {
        .call = call,
        .args = *(const struct find_args *)bound,
        .size_max = HUGE_VAL,
        .mtime_min = -HUGE_VAL,
        .mtime_max = HUGE_VAL,
        .found = list_new(call->arena),
    };
    struct find_args *args = &finder.args;
    if (list_contains_text(args->actions, "delete"))
        args->removable = "f";
    if (!args->print && !args->removable)
        args->print = "path";
    if (parse_criteria(&finder, err) < 0)
        return -1;
    const struct value *starts = expand(call->arena, args->path);
    LIST_EACH (start, starts) {
        if (search_from(&finder, start->text, err) < 0)
            fs_failures_add(&finder.failures, err);
    }
    if (fs_failures_report(&finder.failures, err) < 0)
        return -1;
    list_sort(finder.found);
    *ret = finder.found;
    return 0;
}

struct grep_args {
    const char *path;
    const char *pattern;
    struct value *options;
};

static const struct param grep_params[] = {
    PARAM(grep_args, path, P_PATH, .required = true, .doc = "The file; may be a glob."),
    PARAM(grep_args, pattern, P_STRING, .required = true, .doc = "The pattern, as grep(1) reads it."),
    PARAM(grep_args, options, P_REST, .doc = "Options for grep, such as -i."),
};

static int file_grep(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct grep_args *args = bound;
    struct arena *arena = call->arena;
    struct value *argv = list_of_strings(arena, "grep", NULL);
    LIST_EACH (option, args->options)
        list_add_string(argv, value_as_written(arena, option));
    const struct value *paths = expand(arena, args->path);
    list_extend(argv, list_of_strings(arena, "-e", args->pattern, "--", NULL));
    list_extend(argv, paths->length > 0 ? paths : list_of_strings(arena, args->path, NULL));
    struct proc_result result;
    if (host_query(call->job, arena, &(struct proc_spec){ .argv = argv }, &result, err) < 0)
        return -1;
    *ret = dict_new(arena);
    dict_set_int(*ret, "pid", result.pid);
    dict_set_int(*ret, "retcode", result.status);
    dict_set_string(*ret, "stdout", text_strip_end(arena, result.out->text));
    dict_set_string(*ret, "stderr", text_strip_end(arena, result.err->text));
    if (call->origin == ORIGIN_USER && result.status != 0)
        call->job->retcode = RETCODE_FAILED;
    return 0;
}

static const struct function find_functions[] = {
    { "file.find", file_find, SIGNATURE(find_args, find_params),
      .doc = "Return or remove the paths below a folder that meet some criteria." },
    { "file.grep", file_grep, SIGNATURE(grep_args, grep_params), .doc = "Run grep on a file, and return its output." },
};
REGISTER_FUNCTIONS(find_functions);
