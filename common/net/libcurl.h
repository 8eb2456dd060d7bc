/* libcurl, loaded on demand. Only the files of this folder use it. */
#pragma once

#include <curl/curl.h>

#include "common/net/http.h"

struct libcurl {
    CURL *(*init)(void);
    CURLcode (*set)(CURL *, CURLoption, ...);
    CURLcode (*perform)(CURL *);
    CURLcode (*info)(CURL *, CURLINFO, ...);
    void (*cleanup)(CURL *);
    const char *(*describe)(CURLcode);
    struct curl_slist *(*list_add)(struct curl_slist *, const char *);
    void (*list_free)(struct curl_slist *);
};

/* Filled by the first libcurl_open. */
extern struct libcurl curl;

/* A handle with the request's URL, time limits, trust and proxy. NULL on failure. */
CURL *libcurl_open(struct arena *arena, const struct http_request *request, struct err *err);
