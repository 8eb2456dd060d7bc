/* JMESPath, for the json_query filter. */
#pragma once

#include "states/tree/jinja/python/object.h"

enum query_kind {
    QUERY_CURRENT,
    QUERY_LITERAL,   /* value */
    QUERY_FIELD,     /* value */
    QUERY_INDEX,     /* value: a number, or the three bounds of a slice */
    QUERY_PIPE,      /* right, applied to the result of left */
    QUERY_VALUES,    /* of the dict that left gives */
    QUERY_FLATTEN,   /* left */
    QUERY_EACH,      /* right, applied to each item of left that passes condition */
    QUERY_OR,        /* left, right */
    QUERY_AND,       /* left, right */
    QUERY_NOT,       /* left */
    QUERY_COMPARE,   /* left operation right */
    QUERY_LIST,      /* items */
    QUERY_DICT,      /* items, with their keys as the list in value */
    QUERY_FUNCTION,  /* value(items) */
    QUERY_REFERENCE, /* &left */
};

struct query {
    enum query_kind kind;
    enum operation operation;
    struct value *value;
    struct query *left, *right, *condition, *items, *next;
};

/* Each gives NULL on failure. */
const struct query *query_parse(struct jinja *jinja, const char *text);
struct value *query_run(struct jinja *jinja, const struct query *query, struct value *data);
/* A list of what `query` gives for each item, nulls too. */
struct value *query_run_on_each(struct jinja *jinja, const struct query *query, const struct value *items);
struct value *query_call(struct jinja *jinja, const struct query *call, struct value *data);
