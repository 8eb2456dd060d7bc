/* The ways of a job that runs on the host itself. */
#include "states/job/real_host.h"

#include "common/fs/read.h"
#include "common/net/http.h"

static int download(struct job *job, struct arena *arena, const struct http_request *request, int fd, const char *path,
                    struct http_reply *ret, struct err *err)
{
    return http_download(arena, request, fd, path, ret, err);
}

static int read_proc(struct job *job, struct arena *arena, const char *path, struct value **ret, struct err *err)
{
    return fs_read_file(arena, path, FS_READ_MAX, ret, err);
}

const struct real_host real_host_direct = { .download = download, .read_proc = read_proc };
