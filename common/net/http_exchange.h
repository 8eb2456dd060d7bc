/* One HTTP request of any method, whose answer is kept in memory. */
#pragma once

#include "common/net/http.h"

#define HTTP_ANSWER_MAX ((int64_t)64 << 20)

/* All but the method may be NULL. */
struct http_message {
    const char *method;
    const struct value *headers; /* a dict of strings */
    const struct value *body;
    const char *user, *password;
    const char *certificate, *key; /* files, for a server that asks who we are */
};

struct http_answer {
    int status;
    const char *reason;    /* such as "Not Found"; empty in HTTP/2 */
    struct value *headers; /* by names spelt like Content-Type; the values of a repeated one are joined by commas */
    struct value *body;    /* a string of any bytes */
};

/* Whether HTTP promises that a request of this method changes nothing. */
bool http_method_only_reads(const char *method);

/*
 * Any status is an answer. Redirects are followed, but never from https to http, and a login, a client certificate and
 * the headers Authorization and Cookie go only to the first server. Where none answers, errnum is EHOSTUNREACH.
 */
int http_exchange(struct arena *arena, const struct http_request *request, const struct http_message *message,
                  struct http_answer *ret, struct err *err);
