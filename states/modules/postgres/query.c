/* postgres.psql_query: the rows of a query that the caller wrote. */
#include "common/base/buf.h"
#include "common/base/text.h"
#include "states/host/declare.h"
#include "states/modules/postgres/psql.h"

struct query_args {
    const char *query;
    bool write;
    struct pg_login login;
};

/* Any query may change something, through a function that it calls. */
static const struct kind query_kind = {
    .name = "postgres_query",
    .inverse = INVERSE_NONE,
    .is_live = true,
    .name_is_secret = true,
};
REGISTER_KIND(query_kind);

/* Reads one line of CSV as COPY writes it, and moves past it. */
static struct value *next_record(struct arena *arena, const char **text)
{
    struct value *fields = list_new(arena);
    struct buf field = { .arena = arena };
    bool is_quoted = false;
    const char *at = *text;
    for (; *at && (is_quoted || *at != '\n'); at++) {
        if (is_quoted && at[0] == '"' && at[1] == '"') {
            buf_add_char(&field, *at++);
        } else if (*at == '"') {
            is_quoted = !is_quoted;
        } else if (*at == ',' && !is_quoted) {
            list_add(fields, buf_value(&field));
            field = (struct buf){ .arena = arena };
        } else {
            buf_add_char(&field, *at);
        }
    }
    list_add(fields, buf_value(&field));
    *text = *at ? at + 1 : at;
    return fields;
}

static struct value *parse_rows(struct arena *arena, const char *csv)
{
    struct value *rows = list_new(arena);
    const struct value *columns = next_record(arena, &csv);
    while (*csv) {
        const struct value *fields = next_record(arena, &csv);
        struct value *row = dict_new(arena);
        for (size_t index = 0; index < fields->length && index < columns->length; index++)
            dict_put(row, columns->items[index], fields->items[index]);
        list_add(rows, row);
    }
    return rows;
}

/* \gexec hands the text to the server as it is, so psql takes no backslash or colon in it for a command of its own. */
static const char *query_script(struct arena *arena, const struct query_args *args)
{
    char *query = text_strip(arena, args->query);
    for (size_t length = strlen(query); length > 0 && query[length - 1] == ';'; length--)
        query[length - 1] = '\0';
    const char *copy = pg_literal(arena, arena_printf(arena, "COPY (%s\n) TO STDOUT WITH CSV HEADER", query));
    if (args->write)
        return arena_printf(arena, "START TRANSACTION READ WRITE;\nSELECT %s \\gexec\nCOMMIT;", copy);
    return arena_printf(arena, "SELECT %s \\gexec\n", copy);
}

static int psql_query(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct query_args *args = bound;
    struct arena *arena = call->arena;
    struct value *connection;
    const char *csv;
    if (pg_connection(call->job, arena, &args->login, &connection, err) < 0 ||
        host_declare(call->host, effect_new(arena, &query_kind, args->query, NULL, NULL), err) < 0 ||
        pg_run(call->host, connection, query_script(arena, args), &csv, err) < 0)
        return -1;
    *ret = parse_rows(arena, csv);
    return 0;
}

static const struct param query_params[] = {
    PARAM(query_args, query, P_STRING, .required = true, .doc = "A SELECT, or a statement with RETURNING."),
    PARAM_GROUP(query_args, login, pg_call_login),
    PG_RUNAS(query_args),
    PARAM(query_args, write, P_BOOL, .doc = "Run it in a transaction that may write, whatever the server's default."),
};

static const struct function query_functions[] = {
    { "postgres.psql_query", psql_query, SIGNATURE(query_args, query_params),
      .doc = "Return the rows of a query, each as a dict of texts." },
};
REGISTER_FUNCTIONS(query_functions);
