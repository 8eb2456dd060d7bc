/* Downloading a URL into a file through libcurl. */
#include "common/net/http.h"

#include <ctype.h>
#include <curl/curl.h>
#include <dlfcn.h>
#include <strings.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/private.h"

#define CURL_LIBRARY "libcurl.so.4"
/* Debian's second build, which a host may have in place of the first. */
#define CURL_GNUTLS_LIBRARY "libcurl-gnutls.so.4"

static struct {
    CURL *(*init)(void);
    CURLcode (*set)(CURL *, CURLoption, ...);
    CURLcode (*perform)(CURL *);
    CURLcode (*info)(CURL *, CURLINFO, ...);
    void (*cleanup)(CURL *);
    const char *(*describe)(CURLcode);
    struct curl_slist *(*list_add)(struct curl_slist *, const char *);
    void (*list_free)(struct curl_slist *);
} curl;

static int load_curl(struct err *err)
{
    if (curl.init)
        return 0;
    void *library = dlopen(CURL_LIBRARY, RTLD_NOW);
    if (!library)
        library = dlopen(CURL_GNUTLS_LIBRARY, RTLD_NOW);
    if (!library)
        return err_set_kind(err, ERR_UNAVAILABLE, "downloads need %s: %s", CURL_LIBRARY, dlerror());
    curl.set = dlsym(library, "curl_easy_setopt");
    curl.perform = dlsym(library, "curl_easy_perform");
    curl.info = dlsym(library, "curl_easy_getinfo");
    curl.cleanup = dlsym(library, "curl_easy_cleanup");
    curl.describe = dlsym(library, "curl_easy_strerror");
    curl.list_add = dlsym(library, "curl_slist_append");
    curl.list_free = dlsym(library, "curl_slist_free_all");
    curl.init = dlsym(library, "curl_easy_init");
    return 0;
}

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

/* A login ends at the last @ before the path, but libcurl takes the first. */
static const char *with_escaped_login(struct arena *arena, const char *url)
{
    const char *scheme_end = strstr(url, "://");
    if (!scheme_end)
        return url;
    const char *login = scheme_end + strlen("://");
    const char *end = memrchr(login, '@', strcspn(login, "/?#"));
    if (!end)
        return url;
    const char *escaped = text_replace(arena, arena_copy(arena, login, (size_t)(end - login)), "@", "%40");
    return arena_printf(arena, "%.*s%s%s", (int)(login - url), url, escaped, end);
}

static void configure(CURL *handle, struct transfer *transfer)
{
    const struct http_request *request = transfer->request;
    bool stays_secure = strncasecmp(request->url, "https:", strlen("https:")) == 0 && !request->allow_downgrade;
    curl.set(handle, CURLOPT_URL, with_escaped_login(transfer->arena, request->url));
    curl.set(handle, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl.set(handle, CURLOPT_NOSIGNAL, 1L);
    curl.set(handle, CURLOPT_FAILONERROR, 1L);
    curl.set(handle, CURLOPT_ERRORBUFFER, transfer->problem);
    curl.set(handle, CURLOPT_FOLLOWLOCATION, 1L);
    curl.set(handle, CURLOPT_MAXREDIRS, (long)HTTP_REDIRECTS_MAX);
    /* The option that replaces this one is unknown to libcurl before 7.85. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    curl.set(handle, CURLOPT_REDIR_PROTOCOLS, (long)(CURLPROTO_HTTPS | (stays_secure ? 0 : CURLPROTO_HTTP)));
#pragma GCC diagnostic pop
    curl.set(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)(request->connect_seconds * 1000));
    curl.set(handle, CURLOPT_TIMEOUT_MS, (long)(request->total_seconds * 1000));
    curl.set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.set(handle, CURLOPT_LOW_SPEED_TIME, (long)HTTP_SILENCE_SECONDS);
    curl.set(handle, CURLOPT_SSL_VERIFYPEER, request->skip_certificate_check ? 0L : 1L);
    curl.set(handle, CURLOPT_SSL_VERIFYHOST, request->skip_certificate_check ? 0L : 2L);
    if (request->ca_bundle) {
        /* libcurl also trusts a built-in folder of roots, and has a second pair of settings for an https:// proxy. */
        curl.set(handle, CURLOPT_CAINFO, request->ca_bundle);
        curl.set(handle, CURLOPT_CAPATH, NULL);
        curl.set(handle, CURLOPT_PROXY_CAINFO, request->ca_bundle);
        curl.set(handle, CURLOPT_PROXY_CAPATH, NULL);
    }
    curl.set(handle, CURLOPT_PROXY, request->proxy ? request->proxy : "");
    curl.set(handle, CURLOPT_NOPROXY, request->no_proxy ? request->no_proxy : "");
    if (request->proxy_user) {
        curl.set(handle, CURLOPT_PROXYUSERNAME, request->proxy_user);
        curl.set(handle, CURLOPT_PROXYPASSWORD, request->proxy_password);
    }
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
    if (load_curl(err) < 0)
        return -1;
    CURL *handle = curl.init();
    if (!handle)
        return err_set(err, "libcurl does not start");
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
