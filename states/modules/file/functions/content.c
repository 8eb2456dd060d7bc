/* file.* functions for digests, diffs, sources and backups. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/place.h"
#include "common/fs/stall.h"
#include "states/core/function.h"
#include "states/host/write.h"
#include "states/kit/file/backup.h"
#include "states/kit/file/change_diff.h"
#include "states/kit/source/source.h"

struct hash_args {
    const char *path;
    const char *form;
};

static const struct param hash_params[] = {
    PARAM(hash_args, path, P_PATH, .required = true, .doc = "The file."),
    PARAM(hash_args, form, P_STRING, .fallback = "sha256", .doc = "The type of digest."),
    PARAM_IGNORED(chunk_size, "The file is streamed."),
};

static int file_get_hash(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct hash_args *args = bound;
    FS_PLACE(place);
    const char *digest;
    if (fs_locate(call->arena, args->path, FS_FOR_SOURCE, &place, err) < 0 ||
        fs_digest(call->arena, &place, args->form, &digest, err) < 0)
        return -1;
    *ret = value_string(call->arena, digest);
    return 0;
}

static int file_get_sum(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_string(call->arena, "File not found");
    if (!fs_peek_type(((const struct hash_args *)bound)->path, S_IFREG))
        return 0;
    return file_get_hash(call, bound, ret, err);
}

static const struct param check_params[] = {
    PARAM(hash_args, path, P_PATH, .required = true, .doc = "The file."),
    PARAM_NAMED(hash_args, form, "file_hash", P_STRING, .required = true, .doc = "DIGEST, TYPE=DIGEST or TYPE:DIGEST."),
};

static int file_check_hash(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct hash_args *given = bound;
    size_t length = strcspn(given->form, ":=");
    const char *digest = given->form;
    struct hash_args args = { given->path, digest_name_for_length(length) };
    if (given->form[length]) {
        args.form = arena_copy(call->arena, given->form, length);
        digest += length + 1;
    }
    if (!args.form)
        return err_set_kind(err, ERR_USAGE, "Hash %s (length: %zu) could not be matched to a supported hash type.",
                            digest, length);
    if (file_get_hash(call, &args, ret, err) < 0)
        return -1;
    *ret = value_bool(value_is_text(*ret, text_lower(call->arena, digest)));
    return 0;
}

struct diff_args {
    const char *file1;
    const char *file2;
    const char *saltenv;
    bool show_filenames;
    bool show_changes;
};

static const struct param diff_params[] = {
    PARAM(diff_args, file1, P_STRING, .required = true, .doc = "The old file, from any source."),
    PARAM(diff_args, file2, P_STRING, .required = true, .doc = "The new one."),
    PARAM(diff_args, saltenv, P_STRING, .fallback = "base", .doc = "The environment of a salt:// source."),
    PARAM(diff_args, show_filenames, P_BOOL, .fallback = "true", .doc = "Put the paths above the diff."),
    PARAM(diff_args, show_changes, P_BOOL, .fallback = "true", .doc = "False only says whether they differ."),
    PARAM_IGNORED(template, "It only matters with obfuscate_templates."),
    PARAM_IGNORED(source_hash_file1, "It only spares a download."),
    PARAM_IGNORED(source_hash_file2, "It only spares a download."),
};

static int file_get_diff(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct diff_args *args = bound;
    struct source_file old;
    struct source_file new;
    if (source_fetch_plain(call->job, call->arena, args->file1, args->saltenv, &old, err) < 0 ||
        source_fetch_plain(call->job, call->arena, args->file2, args->saltenv, &new, err) < 0)
        return -1;
    FS_WORKING_ON(new.path);
    AUTO_CLOSE int old_fd = source_open(call->arena, &old, err);
    if (old_fd < 0)
        return -1;
    AUTO_CLOSE int new_fd = source_open(call->arena, &new, err);
    struct fs_content before = fs_content_file(old_fd, old.path);
    struct fs_content after = fs_content_file(new_fd, new.path);
    bool same;
    if (new_fd < 0 || fs_content_equal(&before, new_fd, new.path, &same, err) < 0)
        return -1;
    *ret = value_string(call->arena, same ? "" : "<show_changes=False>");
    if (same || !args->show_changes)
        return 0;
    return change_diff(call->arena, &before, &after, args->show_filenames ? old.path : "",
                       args->show_filenames ? new.path : "", ret, err);
}

struct source_args {
    const char *file_name;
    const char *saltenv;
    struct value *source;
    struct source_checks checks;
};

static const struct param source_sum_params[] = {
    PARAM(source_args, file_name, P_STRING, .doc = "The file that the source is for."),
    PARAM(source_args, source, P_ANY, .fallback = "", .doc = "The source."),
    PARAM_NAMED(source_args, checks.hash, "source_hash", P_STRING, .required = true, .doc = "As for file.managed."),
    PARAM_NAMED(source_args, checks.hash_name, "source_hash_name", P_STRING, .doc = "As for file.managed."),
    PARAM(source_args, saltenv, P_STRING, .fallback = "base", .doc = "The environment of a salt:// list."),
    PARAM_NAMED(source_args, checks.verify_ssl, "verify_ssl", P_OPTIONAL_BOOL, .doc = "False accepts any certificate."),
};

static int file_get_source_sum(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct source_args *args = bound;
    struct source_file file = { .url = value_str(call->arena, args->source), .saltenv = args->saltenv };
    if (source_expect_hash(call->job, call->arena, &args->checks, args->file_name, &file, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    dict_set_string(*ret, "hash_type", file.hash_type);
    dict_set_string(*ret, "hsum", file.hash);
    return 0;
}

struct render_args {
    struct value *contents;
    struct source_template template;
    const char *saltenv;
};

static const struct param render_params[] = {
    PARAM(render_args, contents, P_ANY, .required = true, .doc = "The template's text."),
    PARAM_GROUP(render_args, template, source_template_params),
    PARAM(render_args, saltenv, P_STRING, .fallback = "base", .doc = "The environment that imports come from."),
};

static int file_apply_template(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct render_args *args = bound;
    if (!value_text(args->contents) || !args->template.engine)
        return err_set_kind(err, ERR_USAGE, "%s needs a text and a template engine", call->function->name);
    return source_render(call->job, call->arena, args->contents, args->saltenv, &args->template, NULL, ret, err);
}

struct backup_args {
    const char *path;
    struct optional_int number;
};

static const struct param list_backups_params[] = {
    PARAM(backup_args, path, P_ABS_PATH, .required = true, .doc = "The file."),
    PARAM_NAMED(backup_args, number, "limit", P_OPTIONAL_INT, .doc = "Only the newest so many."),
};

static int file_list_backups(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct backup_args *args = bound;
    struct value *backups;
    if (backup_list(call->job, call->arena, args->path, &backups, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    LIST_EACH (backup, backups) {
        if (!args->number.set || (int64_t)backup_index < args->number.value)
            dict_put(*ret, value_int(call->arena, (int64_t)backup_index), backup);
    }
    return 0;
}

enum backup_use {
    RESTORE,
    DELETE,
};

static const struct param use_backup_params[] = {
    PARAM(backup_args, path, P_ABS_PATH, .required = true, .doc = "The file."),
    PARAM_NAMED(backup_args, number, "backup_id", P_OPTIONAL_INT, .required = true,
                .doc = "The backup's number in file.list_backups."),
};

static int restore_backup(struct call *call, const char *path, const char *location, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(call->arena, location, FS_NO_FOLLOW, &place, err) < 0)
        return -1;
    AUTO_CLOSE int fd = fs_open(&place, 0, err);
    struct fs_content content = fs_content_file(fd, location);
    bool exists = fs_peek_type(path, S_IFREG);
    struct fs_attributes saved = fs_attributes_of(&place.status);
    saved.optional = FS_ALL_ATTRIBUTES;
    if (fd < 0 || (exists && backup_make(call->host, path, err) < 0))
        return -1;
    return host_write_content(call->host, path, FS_FOLLOW, &content, exists ? NULL : &saved, err);
}

static int file_use_backup(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct backup_args *args = bound;
    bool restores = call->function->variant == RESTORE;
    struct value *backups;
    if (backup_list(call->job, call->arena, args->path, &backups, err) < 0)
        return -1;
    const char *location = dict_text(list_at(backups, (size_t)args->number.value), "Location", NULL);
    if (location &&
        (restores ? restore_backup(call, args->path, location, err) : host_remove(call->host, location, err)) < 0)
        return -1;
    const char *comment;
    if (!location)
        comment = arena_printf(call->arena, "backup_id '%lld' does not exist for %s", (long long)args->number.value,
                               args->path);
    else if (restores)
        comment = arena_printf(call->arena, "Successfully restored %s to %s", location, args->path);
    else
        comment = arena_printf(call->arena, "Successfully removed %s", location);
    *ret = dict_new(call->arena);
    dict_set_bool(*ret, "result", location);
    dict_set_string(*ret, "comment", comment);
    return 0;
}

static const struct function content_functions[] = {
    { "file.get_hash", file_get_hash, SIGNATURE(hash_args, hash_params), .doc = "Return a file's digest." },
    { "file.get_sum", file_get_sum, SIGNATURE(hash_args, hash_params),
      .doc = "Return a file's digest, or 'File not found'." },
    { "file.check_hash", file_check_hash, SIGNATURE(hash_args, check_params),
      .doc = "Return whether a file has this digest." },
    { "file.get_diff", file_get_diff, SIGNATURE(diff_args, diff_params), .doc = "Return the diff of two files." },
    { "file.get_source_sum", file_get_source_sum, SIGNATURE(source_args, source_sum_params),
      .doc = "Return the digest that a source_hash stands for." },
    { "file.apply_template_on_contents", file_apply_template, SIGNATURE(render_args, render_params),
      .doc = "Render a text as a template." },
    { "file.list_backups", file_list_backups, SIGNATURE(backup_args, list_backups_params),
      .doc = "List the copies that `backup: minion` kept of a file, the newest first." },
    { "file.restore_backup", file_use_backup, SIGNATURE(backup_args, use_backup_params), .variant = RESTORE,
      .doc = "Put such a copy back, keeping one of the present file." },
    { "file.delete_backup", file_use_backup, SIGNATURE(backup_args, use_backup_params), .variant = DELETE,
      .doc = "Remove such a copy." },
    { "file.remove_backup", file_use_backup, SIGNATURE(backup_args, use_backup_params), .variant = DELETE,
      .doc = "The same as file.delete_backup." },
};
REGISTER_FUNCTIONS(content_functions);
