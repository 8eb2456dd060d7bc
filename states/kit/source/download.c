/* The cache of downloads. It has Salt's layout, so a host that switches either way keeps what it has. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "common/base/text.h"
#include "common/crypto/digest.h"
#include "common/fs/partial.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "common/net/http.h"
#include "states/job/opts.h"
#include "states/job/real_host.h"
#include "states/kit/http_settings.h"
#include "states/kit/source/internal.h"

#define PARTIAL_PREFIX ".part-"
#define ETAG_SUFFIX ".etag"
#define ETAG_MAX 1024
#define CACHE_NAME_MAX (NAME_MAX - strlen(ETAG_SUFFIX))

/* The downloads of this job: asking a server once is enough. */
struct downloads {
    struct value *fresh;
};

static const char *plain_or_hashed(struct arena *arena, const char *name)
{
    const char *rooted = arena_printf(arena, "/%s", name);
    bool plain = *name && strlen(name) <= CACHE_NAME_MAX && text_equal(rooted, path_normal(arena, rooted));
    if (plain)
        return name;
    return digest_sha256(arena, name, strlen(name));
}

static const char *downloads_folder(const struct job *job, struct arena *arena)
{
    return arena_printf(arena, "%s/extrn_files", opts_text(job->opts, "cachedir"));
}

const char *source_cache_path(const struct job *job, struct arena *arena, const struct source_file *file)
{
    const char *authority = strstr(file->url, "://") + strlen("://");
    size_t length = strcspn(authority, "/?#");
    const char *host = arena_copy(arena, authority, length);
    host = text_replace(arena, strrchr(host, '@') ? strrchr(host, '@') + 1 : host, ":", "");

    const char *rest = authority + length + (authority[length] == '/');
    char *name = arena_copy(arena, rest, strcspn(rest, "#"));
    char *query = strchr(name, '?');
    if (query)
        *query = '-';
    return arena_printf(arena, "%s/%s/%s/%s", downloads_folder(job, arena), plain_or_hashed(arena, file->saltenv),
                        plain_or_hashed(arena, host), plain_or_hashed(arena, name));
}

static struct http_request request_for(const struct job *job, struct arena *arena, const struct source_checks *checks,
                                       const struct source_file *file)
{
    struct http_request request = http_request_by_settings(arena, job->opts, file->url);
    request.skip_certificate_check = checks->verify_ssl.set && !checks->verify_ssl.value;
    request.allow_downgrade = file->hash;
    return request;
}

static const char *stored_etag(struct arena *arena, const char *path)
{
    struct err absent = { .arena = arena };
    struct value *etag;
    if (fs_read_file(arena, path, ETAG_MAX, &etag, &absent) < 0)
        return NULL;
    return arena_copy(arena, etag->text, strcspn(etag->text, "\r\n"));
}

/* An ENOENT from the cache must not pass for a source that does not exist. */
static int cache_failed(struct err *err)
{
    return err_set(err, "%s", err->text);
}

/* Nothing reaches the cache that is incomplete or has the wrong hash. */
static int receive(struct job *job, struct arena *arena, const struct http_request *request,
                   const struct source_file *file, struct http_reply *reply, struct err *err)
{
    FS_PARTIAL(partial);
    if (fs_make_folders(path_dirname(arena, file->path), 0700, err) < 0 ||
        fs_partial_file(arena, downloads_folder(job, arena), PARTIAL_PREFIX, &partial, err) < 0)
        return cache_failed(err);
    int status = job->real_host->download(job, arena, request, partial.fd, file->path, reply, err);
    if (status < 0 || fs_sync(partial.fd, file->path, err) < 0)
        return err_note(err, "Failed to cache %s", http_redact(arena, file->url));
    if (reply->unmodified)
        return 0;
    struct source_file received = *file;
    received.path = partial.path;
    if (file->hash && source_verify_hash(arena, &received, err) < 0)
        return err->errnum == EBADMSG ? -1 : cache_failed(err);
    if (fs_partial_keep(&partial, file->path, err) < 0)
        return cache_failed(err);
    return 0;
}

int source_download(struct job *job, struct arena *arena, const struct source *source, struct source_file *file,
                    struct err *err)
{
    struct downloads *downloads = JOB_CACHE(job, struct downloads);
    if (!downloads->fresh) {
        downloads->fresh = dict_new(job->arena);
        fs_partial_sweep(downloads_folder(job, arena), PARTIAL_PREFIX);
    }
    file->path = source_cache_path(job, arena, file);
    bool cached = access(file->path, F_OK) == 0;
    bool must_ask = (source->refresh || source->checks.use_etag) && !dict_get(downloads->fresh, file->url);
    if (cached && (file->hash ? source_hash_matches(arena, file, file->path) : !must_ask))
        return 0;

    const char *etag_path = arena_printf(arena, "%s" ETAG_SUFFIX, file->path);
    struct http_request request = request_for(job, arena, &source->checks, file);
    if (cached && source->checks.use_etag && !file->hash)
        request.etag = stored_etag(arena, etag_path);
    struct http_reply reply;
    if (receive(job, arena, &request, file, &reply, err) < 0)
        return -1;
    dict_set_bool(downloads->fresh, file->url, true);
    if (reply.unmodified)
        return 0;
    unlink(etag_path);
    if (source->checks.use_etag && reply.etag)
        return fs_save_private(etag_path, reply.etag, strlen(reply.etag), 0600, false, err);
    return 0;
}

void source_discard(struct arena *arena, const struct source_file *file)
{
    if (file->kind != SOURCE_REMOTE || file->is_target)
        return;
    unlink(file->path);
    unlink(arena_printf(arena, "%s" ETAG_SUFFIX, file->path));
}

void source_release(const struct source_checks *checks, const struct source_file *file)
{
    if (file->kind == SOURCE_REMOTE && !file->is_target && checks->keep_source.set && !checks->keep_source.value)
        unlink(file->path);
}
