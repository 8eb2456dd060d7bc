/* Finding the minion's id, and keeping it in the file minion_id. */
#include "agent/config/minion_id.h"

#include <arpa/inet.h>
#include <libgen.h>

#include "agent/config/config.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "common/net/resolve.h"
#include "states/facts/network/interfaces.h"
#include "states/job/opts.h"

static bool is_ipv4(const char *text)
{
    struct in_addr address;
    return inet_pton(AF_INET, text, &address) == 1;
}

static bool names_this_host(const char *name)
{
    static const char *const loopback[] = {
        "localhost", "ip6-", "ipv6-", "127.", "0.0.0.0", "::1", "fe00::", "fe02::"
    };
    for (size_t index = 0; index < ARRAY_LENGTH(loopback); index++) {
        if (text_starts_with(name, loopback[index]))
            return false;
    }
    return *name && !text_ends_with(name, ".ip6.arpa");
}

/* The names on a line of their own, or beside a loopback address. */
static void add_names_from(struct arena *arena, const char *path, struct value *names)
{
    struct err err = { .arena = arena };
    struct value *content;
    if (fs_read_file(arena, path, CONFIG_FILE_MAX, &content, &err) < 0)
        return;
    const struct value *lines = text_lines(arena, content->text, content->length);
    LIST_EACH (line, lines) {
        const struct value *words = text_words(arena, arena_copy(arena, line->text, strcspn(line->text, "#")));
        const char *first = words->length ? words->items[0]->text : "";
        if (words->length == 1 || text_starts_with(first, "127.") || text_equal(first, "::1"))
            list_extend(names, words);
    }
}

static const char *guess_id(struct arena *arena)
{
    const char *host = resolve_host_name(arena), *qualified = resolve_qualified(arena, host);
    if (names_this_host(qualified))
        return qualified;
    struct value *names = list_of_strings(arena, host, NULL);
    add_names_from(arena, "/etc/hostname", names);
    add_names_from(arena, "/etc/hosts", names);
    struct value *interfaces;
    if (interfaces_read(arena, &interfaces, &(struct err){ .arena = arena }) == 0)
        list_extend(names, interfaces_addresses(arena, interfaces, AF_INET));
    LIST_EACH (name, names) {
        if (names_this_host(name->text))
            return name->text;
    }
    return "localhost";
}

static const char *adjust_guess(struct arena *arena, const struct value *opts, const char *id)
{
    if (opts_flag(opts, "minion_id_lowercase"))
        id = text_lower(arena, id);
    const struct value *domain = dict_get(opts, "minion_id_remove_domain");
    if (!value_truthy(domain) || is_ipv4(id))
        return id;
    if (domain->type != V_STRING)
        return arena_copy(arena, id, strcspn(id, "."));
    const char *suffix = text_lower(arena, arena_printf(arena, ".%s", domain->text));
    return text_ends_with(text_lower(arena, id), suffix) ? arena_copy(arena, id, strlen(id) - strlen(suffix)) : id;
}

/* `*ret` stays as it is when the file is missing or says nothing. */
static int read_id(struct arena *arena, const char *path, const char **ret, struct err *err)
{
    struct value *content;
    if (fs_read_file(arena, path, CONFIG_FILE_MAX, &content, err) < 0)
        return err->kind == ERR_MISSING ? 0 : err_note(err, "reading the minion's id");
    const char *text = content->text + utf8_bom_length(content->text, content->length);
    const char *id = text_strip(arena, arena_copy(arena, text, strcspn(text, "\r\n")));
    if (!utf8_valid(content->text, content->length))
        return err_set(err, "reading the minion's id: %s is not UTF-8", path);
    if (*id && !text_equal(id, "localhost"))
        *ret = id;
    return 0;
}

static void remember_id(struct arena *arena, const char *path, const char *id)
{
    struct err err = { .arena = arena };
    if (fs_make_folders(dirname(arena_strdup(arena, path)), 0755, &err) < 0 ||
        fs_save_private(path, id, strlen(id), 0644, true, &err) < 0)
        log_at(geteuid() == 0 ? LEVEL_WARNING : LEVEL_DEBUG, "Cannot keep the minion's id: %s", err.text);
}

int minion_id_choose(struct arena *arena, struct value *opts, bool remember, struct err *err)
{
    const char *id = dict_text(opts, "id", "");
    bool caching = opts_flag(opts, "minion_id_caching");
    /* Salt looks below root_dir, wherever the configuration is. */
    const char *path =
        config_absolute_path(arena, arena_printf(arena, "%s/etc/salt/minion_id", opts_text(opts, "root_dir")));
    if (!*id && caching && read_id(arena, path, &id, err) < 0)
        return -1;
    if (!*id && caching &&
        read_id(arena, arena_printf(arena, "%s/minion_id", dict_text(opts, "config_dir", "")), &id, err) < 0)
        return -1;
    if (!*id && value_truthy(dict_get(opts, "id_function")))
        return err_set_kind(err, ERR_UNAVAILABLE, "the setting 'id_function' is not supported: set id, or write %s",
                            path);
    if (!*id) {
        id = adjust_guess(arena, opts, guess_id(arena));
        if (caching && remember)
            remember_id(arena, path, id);
    }
    const char *domain = dict_text(opts, "append_domain", NULL);
    if (domain && !is_ipv4(id) && !text_ends_with(id, domain) && !text_ends_with(id, "."))
        id = arena_printf(arena, "%s.%s", id, domain);
    dict_set_string(opts, "id", id);
    return 0;
}
