/* Downloads. libcurl is loaded by the first one, so a job that needs none does not pay for it. */
#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

#define HTTP_REDIRECTS_MAX 20
/* A transfer that brings nothing for this long has failed. */
#define HTTP_SILENCE_SECONDS 120

struct http_request {
    const char *url;  /* http, https or ftp; it may hold a user and password */
    const char *etag; /* of a copy that we have, or NULL */
    const char *ca_bundle, *proxy, *proxy_user, *proxy_password, *no_proxy; /* each may be NULL */
    double connect_seconds, total_seconds;
    int64_t size_max;
    bool skip_certificate_check;
    bool allow_downgrade; /* follow a redirect from https to http */
};

struct http_reply {
    bool unmodified; /* the copy with that etag is current, and nothing was written */
    const char *etag;
};

/*
 * Writes the body to `fd`, which is open on `path`. A status of 400 or more is an error. Where the server has no such
 * file errnum is ENOENT, and where it cannot be reached EHOSTUNREACH. No error quotes the URL.
 */
int http_download(struct arena *arena, const struct http_request *request, int fd, const char *path,
                  struct http_reply *ret, struct err *err);

/* The URL without its user and password, for messages. */
const char *http_redact(struct arena *arena, const char *url);
