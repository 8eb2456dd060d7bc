/* The REQUIRE clause of an account. */
#include "states/modules/mysql/tls.h"

#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/modules/mysql/sql.h"

/* Each is a word of the clause, a key of `ssl_option` and a key of an account. */
static const char *const details[] = { "cipher", "issuer", "subject" };

static const struct kind tls_kind;

static struct value *requirement_of(struct arena *arena, const struct value *account)
{
    struct value *requirement = dict_new(arena);
    dict_set_string(requirement, "ssl_type", dict_text(account, "ssl_type", ""));
    for (size_t index = 0; index < ARRAY_LENGTH(details); index++)
        dict_set_string(requirement, details[index], dict_text(account, details[index], ""));
    return requirement;
}

static const char *clause_of(struct arena *arena, const struct value *requirement)
{
    const char *type = dict_text(requirement, "ssl_type", "");
    if (!*type)
        return "NONE";
    if (text_equal(type, "ANY"))
        return "SSL";
    struct value *parts = list_new(arena);
    for (size_t index = 0; index < ARRAY_LENGTH(details); index++) {
        const char *text = dict_text(requirement, details[index], "");
        if (*text)
            list_add(parts, value_printf(arena, "%s %s", details[index], mysql_literal(arena, text)));
    }
    return list_length(parts) > 0 ? text_join(arena, parts, " AND ") : "X509";
}

static void plan_requirement(struct plan *plan, const struct mysql_login *login, const char *user, const char *host,
                             const struct value *now, const struct value *wanted)
{
    struct arena *arena = plan->arena;
    struct effect *effect = effect_new(arena, &tls_kind, arena_printf(arena, "%s@%s", user, host),
                                       value_copy(arena, now), value_copy(arena, wanted));
    effect->thing.where = mysql_login_where(plan->job, arena, login);
    dict_set_string(effect->thing.where, "user", user);
    dict_set_string(effect->thing.where, "user_host", host);
    const char *account = mysql_account(arena, user, host);
    mysql_plan_statements(plan, effect, login,
                          arena_printf(arena, "ALTER USER %s REQUIRE %s", account, clause_of(arena, wanted)));
}

static int read_requirement(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                            struct err *err)
{
    struct value *account;
    if (mysql_recall_account(job, arena, thing->where, &account, err) < 0)
        return -1;
    *ret = requirement_of(arena, account);
    return 0;
}

static int restore_requirement(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    const struct value *where = restoration->thing.where;
    struct mysql_login login;
    if (mysql_login_recall(plan->job, plan->arena, where, &login, err) < 0)
        return -1;
    plan_requirement(plan, &login, dict_text(where, "user", ""), dict_text(where, "user_host", ""), restoration->now,
                     restoration->earlier);
    return 0;
}

static const struct kind tls_kind = {
    .name = "mysql_tls",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_requirement,
    .restore = restore_requirement,
};
REGISTER_KIND(tls_kind);

/* The server takes one type, so the strictest that is asked for counts. */
static int parse_options(struct arena *arena, const struct value *options, struct value **ret, struct err *err)
{
    struct value *wanted = requirement_of(arena, NULL);
    bool needs_tls = false, needs_certificate = false, has_details = false;
    LIST_EACH (option, options) {
        if (value_truthy(option) && !value_is(option, V_DICT))
            return err_set(err, "ssl_option must be a list of mappings, such as [{SSL: True}]");
        DICT_EACH (pair, option) {
            const char *key = text_lower(arena, text_strip(arena, value_str(arena, pair->key)));
            if (text_equal(key, "ssl")) {
                needs_tls |= value_truthy(pair->value);
            } else if (text_equal(key, "x509")) {
                needs_certificate |= value_truthy(pair->value);
            } else if (!dict_get(wanted, key) || text_equal(key, "ssl_type")) {
                return err_set(err, "Invalid SSL option : %s", value_repr(arena, pair->key));
            } else if (value_truthy(pair->value)) {
                dict_set_string(wanted, key, value_as_written(arena, pair->value));
                has_details = true;
            }
        }
    }
    if (has_details)
        dict_set_string(wanted, "ssl_type", "SPECIFIED");
    else if (needs_certificate)
        dict_set_string(wanted, "ssl_type", "X509");
    else if (needs_tls)
        dict_set_string(wanted, "ssl_type", "ANY");
    /* A cipher alone asks for no certificate, and the server has no way to ask for both. */
    if (has_details && needs_certificate && !*dict_text(wanted, "issuer", "") && !*dict_text(wanted, "subject", ""))
        return err_set(err, "ssl_option cannot have X509 and CIPHER without an ISSUER or SUBJECT");
    *ret = wanted;
    return 0;
}

int mysql_plan_tls(struct plan *plan, const struct mysql_login *login, const struct value *account,
                   const struct value *options, struct err *err)
{
    struct value *wanted;
    if (parse_options(plan->arena, options, &wanted, err) < 0)
        return -1;
    struct value *now = requirement_of(plan->arena, account);
    if (*dict_text(wanted, "ssl_type", "") && !value_equal(now, wanted))
        plan_requirement(plan, login, dict_text(account, "user", ""), dict_text(account, "host", ""), now, wanted);
    return 0;
}
