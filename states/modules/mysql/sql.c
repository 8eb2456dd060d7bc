/* Quoting for MariaDB and MySQL. */
#include "states/modules/mysql/sql.h"

#include "common/base/buf.h"
#include "common/base/text.h"
#include "states/kit/steps.h"

const char *mysql_literal(struct arena *arena, const char *text)
{
    struct buf out = { .arena = arena };
    buf_add_char(&out, '\'');
    for (; *text; text++) {
        if (*text == '\n')
            buf_add_text(&out, "\\n");
        else if (*text == '\r')
            buf_add_text(&out, "\\r");
        else if (*text == '\'' || *text == '\\')
            buf_add_repeated(&out, *text, 2);
        else
            buf_add_char(&out, *text);
    }
    buf_add_char(&out, '\'');
    return buf_text(&out);
}

const char *mysql_account(struct arena *arena, const char *user, const char *host)
{
    return text_concat(arena, mysql_literal(arena, user), "@", mysql_literal(arena, host), NULL);
}

int mysql_identifier(struct arena *arena, const char *name, const char **ret, struct err *err)
{
    if (check_one_line("The name of a database, table or column", name, err) < 0)
        return -1;
    *ret = text_concat(arena, "`", text_replace(arena, name, "`", "``"), "`", NULL);
    return 0;
}

const char *mysql_stored_host(struct arena *arena, const char *host)
{
    return text_is_empty(host) ? "%" : text_lower(arena, host);
}
