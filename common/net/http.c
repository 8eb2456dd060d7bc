/* Downloading a URL into a file through libcurl. */
#include "common/net/http.h"

#include <ctype.h>
#include <strings.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/private.h"
#include "common/net/libcurl.h"

struct transfer {
    struct arena *arena;
    const struct http_request *request;
    int fd;
    const char *path;
    int64_t size;
    const char *etag;
    struct err *err;
    bool failed_here; /* `err` has the cause */
    char problem[CURL_ERROR_SIZE];
};

static size_t take_body(char *bytes, size_t unit, size_t length, void *context)
{
    struct transfer *transfer = context;
    int64_t limit = transfer->request->size_max;
    transfer->size += (int64_t)length;
    int status;
    if (transfer->size > limit)
        status = err_set(transfer->err, "the download is larger than http_max_body, %lld bytes", (long long)limit);
    else
        status = fs_write_all(transfer->fd, bytes, length, transfer->path, transfer->err);
    transfer->failed_here = status < 0;
    return status < 0 ? 0 : length;
}

static size_t take_header(char *line, size_t unit, size_t length, void *context)
{
    static const char name[] = "etag:";
    struct transfer *transfer = context;
    if (length > strlen(name) && strncasecmp(line, name, strlen(name)) == 0)
        transfer->etag = text_strip(transfer->arena, arena_copy(transfer->arena, line, length) + strlen(name));
    return length;
}

static void configure(CURL *handle, struct transfer *transfer)
{
    const struct http_request *request = transfer->request;
    bool stays_secure = strncasecmp(request->url, "https:", strlen("https:")) == 0 && !request->allow_downgrade;
    curl.set(handle, CURLOPT_FAILONERROR, 1L);
    curl.set(handle, CURLOPT_ERRORBUFFER, transfer->problem);
    curl.set(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl.set(handle, CURLOPT_MAXREDIRS, (long)HTTP_REDIRECTS_MAX);
    /* The option that replaces this one is unknown to libcurl before 7.85. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    curl.set(handle, CURLOPT_REDIR_PROTOCOLS, (long)(CURLPROTO_HTTPS | (stays_secure ? 0 : CURLPROTO_HTTP)));
#pragma GCC diagnostic pop
    curl.set(handle, CURLOPT_WRITEFUNCTION, take_body);
    curl.set(handle, CURLOPT_WRITEDATA, transfer);
    curl.set(handle, CURLOPT_HEADERFUNCTION, take_header);
    curl.set(handle, CURLOPT_HEADERDATA, transfer);
}

static int report_failure(const struct transfer *transfer, CURLcode code, long status, struct err *err)
{
    if (transfer->failed_here)
        return -1;
    if (code == CURLE_HTTP_RETURNED_ERROR || code == CURLE_OK)
        err_record(err, ERR_FAILED, "the server answered with HTTP status %ld", status);
    else if (code == CURLE_UNSUPPORTED_PROTOCOL && status / 100 == 3)
        err_record(err, ERR_FAILED, "the server redirects to a protocol that is less safe");
    else
        err_record(err, ERR_FAILED, "%s", *transfer->problem ? transfer->problem : curl.describe(code));
    if (status == 404 || status == 410 || code == CURLE_REMOTE_FILE_NOT_FOUND)
        err->errnum = ENOENT;
    else if (status >= 400 || code == CURLE_COULDNT_RESOLVE_HOST || code == CURLE_COULDNT_CONNECT ||
             code == CURLE_OPERATION_TIMEDOUT)
        err->errnum = EHOSTUNREACH;
    return -1;
}

int http_download(struct arena *arena, const struct http_request *request, int fd, const char *path,
                  struct http_reply *ret, struct err *err)
{
    CURL *handle = libcurl_open(arena, request, err);
    if (!handle)
        return -1;
    struct transfer transfer = { .arena = arena, .request = request, .fd = fd, .path = path, .err = err };
    configure(handle, &transfer);
    struct curl_slist *headers = NULL;
    if (request->etag)
        headers = curl.list_add(NULL, arena_printf(arena, "If-None-Match: %s", request->etag));
    curl.set(handle, CURLOPT_HTTPHEADER, headers);

    CURLcode code = curl.perform(handle);
    long status = 0;
    curl.info(handle, CURLINFO_RESPONSE_CODE, &status);
    curl.cleanup(handle);
    curl.list_free(headers);

    bool unmodified = request->etag && status == 304;
    if (code != CURLE_OK || (status >= 300 && !unmodified))
        return report_failure(&transfer, code, status, err);
    *ret = (struct http_reply){ .unmodified = unmodified, .etag = transfer.etag };
    return 0;
}

const char *http_redact(struct arena *arena, const char *url)
{
    const char *host = strstr(url, "://");
    if (!host || text_starts_with(url, "salt:") || text_starts_with(url, "file:"))
        return url;
    host += strlen("://");
    /* A password may hold a slash that should have been escaped. */
    size_t length = strcspn(host, "/");
    const char *at = memchr(host, ':', length) ? strrchr(host, '@') : memrchr(host, '@', length);
    if (at)
        return arena_printf(arena, "%.*s<redacted>%s", (int)(host - url), url, at);
    return url;
}
