/* A web request as Salt's arguments describe it, for the functions and the states. */
#pragma once

#include "common/net/http_exchange.h"
#include "states/core/params.h"
#include "states/host/effect.h"

#define QUERY_PARAM_COUNT 47

struct query_args {
    const char *method, *data_file, *header_file, *username, *password, *decode_type, *test_url, *ca_bundle, *agent;
    struct value *params, *data, *header_dict, *header_list, *auth, *opts, *verify_ssl, *cert;
    bool decode, headers, raise_error, decode_body;
    double request_interval;
};

extern const struct param query_params[QUERY_PARAM_COUNT];

struct query {
    const struct query_args *args;
    struct http_request request;
    struct http_message message;
    bool wants_status, wants_text;
};

/* Checks the arguments, reads the files that they name, and notes the secrets among them. Sends nothing. */
int query_prepare(struct job *job, struct arena *arena, const char *url, const struct query_args *args,
                  struct query *ret, struct err *err);

struct effect *query_effect(struct arena *arena, const struct query *query);

/* Gives Salt's dict. A server that fails or cannot be reached is an answer too, with the key "error". */
int query_send(struct arena *arena, const struct query *query, struct value **ret, struct err *err);

/* Pauses before another try. False once `deadline`, in monotonic seconds, has passed. */
bool query_may_repeat(const struct query *query, double deadline);
