/* The spellings of privileges, and of what they are granted on. */
#include "states/modules/mysql/privileges.h"

#include "common/base/buf.h"
#include "common/base/text.h"
#include "states/kit/steps.h"
#include "states/modules/mysql/sql.h"

static const char *const table_privileges[] = {
    "ALTER",  "CREATE",     "CREATE VIEW", "DELETE",    "DELETE HISTORY", "DROP",   "INDEX",
    "INSERT", "REFERENCES", "SELECT",      "SHOW VIEW", "TRIGGER",        "UPDATE",
};

/* Besides those of tables. */
static const char *const database_privileges[] = {
    "ALTER ROUTINE", "CREATE ROUTINE", "CREATE TEMPORARY TABLES", "EVENT",
    "EXECUTE",       "LOCK TABLES",    "SHOW CREATE ROUTINE",
};

static const char *const column_privileges[] = { "INSERT", "REFERENCES", "SELECT", "UPDATE" };

static const char *const outside_all[] = { "GRANT OPTION", "PROXY", "USAGE" };

/* Each counts where the server knows the second name. */
static const struct {
    const char *spelling, *reported;
} aliases[] = {
    { "READ ONLY ADMIN", "READ_ONLY ADMIN" },
    { "REPLICA MONITOR", "SLAVE MONITOR" },
    { "REPLICATION CLIENT", "BINLOG MONITOR" },
    { "REPLICATION REPLICA", "REPLICATION SLAVE" },
    { "REPLICATION REPLICA ADMIN", "REPLICATION SLAVE ADMIN" },
};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (text_equal(name, names[index]))
            return true;
    }
    return false;
}

/* Reads a name, in backticks or up to one of `ends`, and moves past it. Gives NULL if the backticks do not close. */
static const char *take_name(struct arena *arena, const char **cursor, const char *ends)
{
    const char *next = *cursor + strspn(*cursor, TEXT_WHITESPACE);
    if (*next != '`') {
        size_t length = strcspn(next, ends);
        *cursor = next + length;
        return text_strip_end(arena, arena_copy(arena, next, length));
    }
    struct buf name = { .arena = arena };
    for (next++; next[0] != '`' || next[1] == '`'; next++) {
        if (!*next)
            return NULL;
        if (*next == '`')
            next++;
        buf_add_char(&name, *next);
    }
    next++;
    *cursor = next + strspn(next, TEXT_WHITESPACE);
    return buf_text(&name);
}

static struct mysql_object split_plain(struct arena *arena, const char *text)
{
    const char *dot = strrchr(text, '.');
    if (!dot)
        return (struct mysql_object){ 0 };
    struct mysql_object object = { arena_copy(arena, text, (size_t)(dot - text)), dot + 1 };
    if (text_equal(object.table, "*"))
        object.database = text_replace(arena, text_replace(arena, object.database, "\\_", "_"), "_", "\\_");
    return object;
}

/* Salt passes this form through Python's % formatting, so trees write %% for a percent sign. */
static struct mysql_object split_quoted(struct arena *arena, const char *text)
{
    const char *cursor = text_replace(arena, text, "%%", "%");
    const char *database = take_name(arena, &cursor, ".");
    if (!database || *cursor != '.')
        return (struct mysql_object){ 0 };
    cursor++;
    const char *table = take_name(arena, &cursor, ".");
    return (struct mysql_object){ database, *cursor ? NULL : table };
}

int mysql_object_parse(const struct mysql_server *server, struct arena *arena, const char *text, bool escape,
                       struct mysql_object *ret, struct err *err)
{
    const char *upper = mysql_privilege_name(arena, text);
    if (!escape && (text_starts_with(upper, "PROCEDURE ") || text_starts_with(upper, "FUNCTION ")))
        return err_set_kind(err, ERR_UNAVAILABLE, "Grants on a routine are not supported: %s", text);
    struct mysql_object object = escape ? split_plain(arena, text) : split_quoted(arena, text);
    bool is_global = text_equal(object.database, "*");
    bool has_all_tables = text_equal(object.table, "*");
    if (text_is_empty(object.database) || text_is_empty(object.table) || (is_global && !has_all_tables))
        return err_set(err, "database must be DATABASE.TABLE, DATABASE.* or *.*, not %s", text);
    ret->database = is_global ? NULL : mysql_server_fold(server, arena, object.database);
    ret->table = has_all_tables ? NULL : mysql_server_fold(server, arena, object.table);
    return 0;
}

int mysql_object_quote(struct arena *arena, const struct mysql_object *object, const char **ret, struct err *err)
{
    const char *database = "*", *table = "*";
    if (object->database && mysql_identifier(arena, object->database, &database, err) < 0)
        return -1;
    if (object->table && mysql_identifier(arena, object->table, &table, err) < 0)
        return -1;
    *ret = text_concat(arena, database, ".", table, NULL);
    return 0;
}

static bool is_part_of_all(const char *name, const struct mysql_object *object)
{
    if (!object->database)
        return !is_among(name, outside_all, ARRAY_LENGTH(outside_all));
    if (!object->table && is_among(name, database_privileges, ARRAY_LENGTH(database_privileges)))
        return true;
    return is_among(name, table_privileges, ARRAY_LENGTH(table_privileges));
}

struct value *mysql_privileges_all(const struct mysql_server *server, struct arena *arena,
                                   const struct mysql_object *object)
{
    struct value *all = list_new(arena);
    LIST_EACH (name, server->privileges) {
        if (is_part_of_all(name->text, object))
            list_add_string(all, name->text);
    }
    return all;
}

static const char *reported_name(const struct mysql_server *server, const char *name)
{
    for (size_t index = 0; index < ARRAY_LENGTH(aliases); index++) {
        if (text_equal(name, aliases[index].spelling) &&
            list_contains_text(server->privileges, aliases[index].reported))
            return aliases[index].reported;
    }
    return name;
}

/* `*cursor` is at the opening parenthesis, and moves past the closing one. */
static int add_columns(struct arena *arena, const char **cursor, const char *privilege, struct value *items,
                       struct err *err)
{
    do {
        (*cursor)++;
        const char *column = take_name(arena, cursor, ",)");
        if (text_is_empty(column) || (**cursor != ',' && **cursor != ')'))
            return err_set(err, "The list of columns after %s is not well formed", privilege);
        if (check_one_line("The name of a column", column, err) < 0)
            return -1;
        list_add_string(items, mysql_privilege_item(arena, privilege, column));
    } while (**cursor == ',');
    (*cursor)++;
    *cursor += strspn(*cursor, TEXT_WHITESPACE);
    return 0;
}

int mysql_privileges_parse(const struct mysql_server *server, struct arena *arena, const char *text,
                           const struct mysql_object *object, struct value **ret, struct err *err)
{
    struct value *items = list_new(arena);
    for (const char *cursor = text;; cursor++) {
        size_t length = strcspn(cursor, ",(");
        const char *name = reported_name(server, mysql_privilege_name(arena, arena_copy(arena, cursor, length)));
        cursor += length;
        if (*cursor == '(') {
            if (!object->table || !is_among(name, column_privileges, ARRAY_LENGTH(column_privileges)))
                return err_set(err, "Only SELECT, INSERT, UPDATE and REFERENCES on a table take columns: %s", text);
            if (add_columns(arena, &cursor, name, items, err) < 0)
                return -1;
        } else if (text_equal(name, "ALL") || text_equal(name, "ALL PRIVILEGES")) {
            list_extend(items, mysql_privileges_all(server, arena, object));
        } else if (!list_contains_text(server->privileges, name)) {
            return err_set(err, "The server knows no privilege '%s'", name);
        } else if (is_part_of_all(name, object) || text_equal(name, "GRANT OPTION")) {
            list_add_string(items, name);
        } else if (!text_equal(name, "USAGE")) {
            return err_set(err, "The privilege %s cannot be granted at this level", name);
        }
        if (!*cursor)
            break;
        if (*cursor != ',')
            return err_set(err, "A comma is missing in the privileges %s", text);
    }
    *ret = items;
    return 0;
}
