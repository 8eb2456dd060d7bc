/* cp.recv, which salt-cp calls, and cp.push, which sends files to the master. */
#include <fcntl.h>

#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/base64.h"
#include "common/fs/path.h"
#include "common/text/glob.h"
#include "states/host/spawn.h"
#include "states/host/write.h"
#include "states/modules/cp/cp.h"

struct transfer_args {
    struct value *files;
    struct value *chunk;
    const char *dest;
    const char *path;
    const char *upload_path;
    const char *glob;
    struct optional_int mode;
    bool append;
    bool compressed;
    bool keep_symlinks;
    bool remove_source;
};

static const struct param recv_params[] = {
    PARAM(transfer_args, files, P_DICT, .required = true, .doc = "Contents by path."),
    PARAM(transfer_args, dest, P_ABS_PATH, .required = true, .doc = "The file or folder to write to."),
};

static int cp_recv(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct transfer_args *args = bound;
    FS_PLACE(place);
    if (fs_locate(call->arena, args->dest, FS_FOLLOW, &place, err) < 0)
        return -1;
    if (place.blocked)
        *ret = value_string(call->arena, "Destination unavailable");
    else
        *ret = dict_new(call->arena);
    DICT_EACH (file, place.blocked ? NULL : args->files) {
        const char *name = path_basename(value_str(call->arena, file->key));
        const char *path = args->dest;
        if (fs_is_folder(&place))
            path = path_join(call->arena, args->dest, name);
        if (!value_text(file->value))
            return err_set_kind(err, ERR_USAGE, "The content for %s must be text", path);
        if (host_write_file(call->host, path, file->value->text, file->value->length, err) < 0)
            return -1;
        dict_set_bool(*ret, path, true);
    }
    return 0;
}

static const struct param chunked_params[] = {
    PARAM(transfer_args, dest, P_ABS_PATH, .required = true, .doc = "The file to write."),
    PARAM(transfer_args, chunk, P_ANY, .required = true, .doc = "A part of it in base64, or None to make a folder."),
    PARAM(transfer_args, append, P_BOOL, .doc = "This is not the first part."),
    PARAM(transfer_args, compressed, P_BOOL, .fallback = "true", .doc = "The part is compressed with gzip."),
    PARAM(transfer_args, mode, P_OPTIONAL_INT, .doc = "The file's mode, as a number."),
};

static int unpack_chunk(struct call *call, const struct transfer_args *args, struct value **ret, struct err *err)
{
    struct buf decoded = { .arena = call->arena };
    if (!value_text(args->chunk) || !base64_decode(&decoded, args->chunk->text, args->chunk->length))
        return err_set_kind(err, ERR_USAGE, "The chunk for %s is not base64", args->dest);
    *ret = buf_value(&decoded);
    if (!args->compressed || decoded.length == 0)
        return 0;
    struct proc_spec spec = { .argv = list_of_strings(call->arena, "gzip", "-dc", NULL), .input = *ret };
    struct proc_result result;
    if (host_query(call->job, call->arena, &spec, &result, err) < 0)
        return -1;
    if (result.status != 0 || result.out_dropped > 0)
        return err_set(err, "Cannot unpack the chunk for %s: %s", args->dest,
                       result.status != 0 ? text_strip(call->arena, result.err->text) : "it is too large");
    *ret = result.out;
    return 0;
}

static int cp_recv_chunked(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct transfer_args *args = bound;
    struct value *bytes;
    *ret = value_bool(true);
    if (value_is_none(args->chunk))
        return host_make_folders(call->host, args->dest, err);
    if (unpack_chunk(call, args, &bytes, err) < 0 ||
        host_make_folders(call->host, path_dirname(call->arena, args->dest), err) < 0)
        return -1;
    struct fs_content content = fs_content_bytes(bytes->text, bytes->length);
    struct fs_attributes wanted = { .has_mode = args->mode.set, .mode = (mode_t)args->mode.value & ALLPERMS };
    if (args->append)
        return host_append_content(call->host, args->dest, &content, err);
    return host_write_content(call->host, args->dest, FS_FOLLOW, &content, &wanted, err);
}

struct upload {
    struct call *call;
    struct value *path; /* its parts */
    int64_t size;
    int64_t sent;
};

/* Returns 1 when the master refuses. */
static int send_part(void *context, const void *bytes, size_t length, struct err *err)
{
    struct upload *upload = context;
    struct upstream *upstream = upload->call->job->upstream;
    AUTO_ARENA struct arena *scratch = arena_scratch(upload->call->arena);
    struct value *fields = dict_new(scratch);
    struct value *answer;
    if (length == 0 && upload->sent > 0)
        return 0;
    dict_set(fields, "path", upload->path);
    dict_set_int(fields, "size", upload->size);
    dict_set_int(fields, "loc", upload->sent);
    dict_set(fields, "data", value_bytes(scratch, bytes, length));
    if (upstream->ask(upstream, scratch, "_file_recv", fields, &answer, err) < 0)
        return -1;
    upload->sent += (int64_t)length;
    return !value_truthy(answer);
}

/* 1 when the master has the file, 0 when it refused, or -1. */
static int push_file(struct call *call, const struct fs_place *place, const char *name, struct err *err)
{
    if (!call->job->upstream->ask)
        return err_set(err, "%s needs a master", call->function->name);
    AUTO_CLOSE int fd = fs_open(place, O_RDONLY, err);
    if (fd < 0)
        return -1;
    const char *normal = path_normal(call->arena, arena_printf(call->arena, "/%s", name + strspn(name, "/")));
    struct upload upload = { call, text_split(call->arena, normal + 1, "/"), place->status.st_size, 0 };
    struct fs_content content = fs_content_file(fd, place->path);
    int refused = fs_content_each(&content, send_part, &upload, err);
    if (refused > 0)
        log_error("The master refused %s: it needs file_recv: True, and a file_recv_max_size above the file's",
                  place->path);
    return refused < 0 ? -1 : !refused;
}

static bool is_sendable(const char *path)
{
    return !path || !strstr(path, "../");
}

static const struct param push_params[] = {
    PARAM(transfer_args, path, P_STRING, .required = true, .doc = "The file."),
    PARAM(transfer_args, keep_symlinks, P_BOOL, .doc = "Send it under this name even if that is a link."),
    PARAM(transfer_args, upload_path, P_STRING, .doc = "Its name on the master."),
    PARAM(transfer_args, remove_source, P_BOOL, .doc = "Remove the file afterwards."),
};

static int cp_push(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct transfer_args *args = bound;
    FS_PLACE(place);
    *ret = value_bool(false);
    if (*args->path != '/' || !is_sendable(args->path) || !is_sendable(args->upload_path))
        return 0;
    if (fs_locate(call->arena, args->path, FS_FOR_SOURCE, &place, err) < 0)
        return -1;
    if (!fs_is_file(&place))
        return 0;
    const char *local_path = args->keep_symlinks ? args->path : place.real;
    const char *name_on_master = text_is_empty(args->upload_path) ? local_path : args->upload_path;
    int pushed = push_file(call, &place, name_on_master, err);
    if (pushed <= 0)
        return pushed;
    *ret = value_bool(true);
    if (!args->remove_source)
        return 0;
    return host_remove(call->host, local_path, err);
}

static const struct param push_dir_params[] = {
    PARAM(transfer_args, path, P_STRING, .required = true, .doc = "The folder."),
    PARAM(transfer_args, glob, P_STRING, .fallback = "*", .doc = "Only files whose name matches."),
    PARAM(transfer_args, upload_path, P_STRING, .doc = "Its name on the master."),
};

struct folder_upload {
    struct call *call;
    const char *glob;
    const char *name;
    size_t sent;
    bool refused;
};

static int push_entry(void *context, const struct fs_place *place, const char *relative, struct err *err)
{
    struct folder_upload *upload = context;
    if (upload->refused || !fs_is_file(place) || !glob_match(upload->glob, place->name))
        return 0;
    int pushed = push_file(upload->call, place, path_join(upload->call->arena, upload->name, relative), err);
    upload->refused = pushed == 0;
    upload->sent++;
    return pushed < 0 ? -1 : 0;
}

static int cp_push_dir(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct transfer_args *args = bound;
    FS_PLACE(place);
    *ret = value_bool(false);
    if (*args->path != '/' || !is_sendable(args->path) || !is_sendable(args->upload_path))
        return 0;
    if (fs_locate(call->arena, args->path, FS_FOR_SOURCE, &place, err) < 0)
        return -1;
    if (!fs_is_folder(&place))
        return cp_push(call, args, ret, err);
    struct folder_upload upload = { .call = call,
                                    .glob = args->glob,
                                    .name = text_is_empty(args->upload_path) ? place.real : args->upload_path };
    if (fs_walk(call->arena, &place, &(struct fs_visitor){ .enter = push_entry, .context = &upload }, err) < 0)
        return -1;
    *ret = value_bool(upload.sent > 0 && !upload.refused);
    return 0;
}

static const struct function transfer_functions[] = {
    { "cp.recv", cp_recv, SIGNATURE(transfer_args, recv_params), .doc = "Write the files that salt-cp sends." },
    { "cp.recv_chunked", cp_recv_chunked, SIGNATURE(transfer_args, chunked_params),
      .doc = "Write a part of a file that salt-cp --chunked sends." },
    { "cp.push", cp_push, SIGNATURE(transfer_args, push_params), .doc = "Send a file to the master." },
    { "cp.push_dir", cp_push_dir, SIGNATURE(transfer_args, push_dir_params),
      .doc = "Send the files below a folder to the master." },
};
REGISTER_FUNCTIONS(transfer_functions);
