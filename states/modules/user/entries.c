/* Reading and replacing the lines of one account. Only undo writes them, because no tool sets every field. */
#include "states/modules/user/entries.h"

#include <shadow.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/kit/edit/document.h"
#include "states/kit/tool.h"

/* The fixed numbers of a distribution are in order, and the tools count up through the regular ones. */
#define FIXED_ID_MAX 99
#define REGULAR_ID_MIN 1000
#define REGULAR_ID_MAX 60000

static int open_file(struct arena *arena, const char *file, struct document **ret, struct err *err)
{
    return document_read(arena, path_join(arena, "/etc", file), DOCUMENT_MAY_BE_MISSING, ret, err);
}

int entries_read(struct arena *arena, const char *file, struct value **ret, struct err *err)
{
    struct document *document;
    if (open_file(arena, file, &document, err) < 0)
        return -1;
    *ret = list_new(arena);
    for (size_t index = 0; index < document_lines(document)->length; index++)
        list_add(*ret, document_line(document, index));
    return 0;
}

const char *entry_field(struct arena *arena, const char *line, enum entry_field field)
{
    for (int skipped = 0; skipped < (int)field; skipped++) {
        line = strchr(line, ':');
        if (!line)
            return "";
        line++;
    }
    return arena_copy(arena, line, strcspn(line, ":"));
}

struct value *entries_with(struct arena *arena, const struct value *lines, enum entry_field field, const char *text)
{
    struct value *found = list_new(arena);
    LIST_EACH (line, lines) {
        if (text_equal(entry_field(arena, line->text, field), text))
            list_add(found, line);
    }
    return found;
}

const char *entry_without_user(struct arena *arena, const char *line, const char *user)
{
    struct value *fields = text_split(arena, line, ":");
    /* In /etc/group the place of the administrators holds the gid, and no user's name is a number. */
    for (size_t index = GSHADOW_ADMINISTRATORS; index < fields->length; index++) {
        const struct value *names = text_split(arena, fields->items[index]->text, ",");
        struct value *others = list_new(arena);
        LIST_EACH (name, names) {
            if (!value_is_text(name, user))
                list_add(others, name);
        }
        list_set(fields, index, value_string(arena, text_join(arena, others, ",")));
    }
    return text_join(arena, fields, ":");
}

bool entry_lists_user(struct arena *arena, const char *line, const char *user)
{
    return strstr(line, user) && !text_equal(entry_without_user(arena, line, user), line);
}

static int64_t id_of(struct arena *arena, const char *line)
{
    int64_t id;
    return text_to_int(entry_field(arena, line, ENTRY_ID), 10, &id) ? id : -1;
}

/* A dict of the names that were probably added after this entry, so that it returns to its old place. */
static struct value *later_names(struct document *document, const char *entry)
{
    struct arena *arena = document->arena;
    struct value *names = dict_new(arena);
    int64_t own = id_of(arena, entry);
    bool is_in_order = own <= FIXED_ID_MAX || own >= REGULAR_ID_MIN;
    int64_t last = own <= FIXED_ID_MAX ? INT64_MAX : REGULAR_ID_MAX;
    for (size_t index = 0; is_in_order && index < document_lines(document)->length; index++) {
        const char *line = document_line(document, index)->text;
        int64_t id = id_of(arena, line);
        if (names->length > 0 || (id > own && id <= last))
            dict_set_bool(names, entry_field(arena, line, ENTRY_NAME), true);
    }
    return names;
}

/* Local entries come before those of NIS, which begin with a sign. */
static size_t place_for_new_line(struct document *document, const struct value *later)
{
    size_t index = 0;
    for (; index < document_lines(document)->length; index++) {
        const char *name = entry_field(document->arena, document_line(document, index)->text, ENTRY_NAME);
        if (*name == '+' || *name == '-' || dict_get(later, name))
            break;
    }
    return index;
}

static void replace_lines(struct document *document, const char *name, const struct value *wanted,
                          const struct value *later)
{
    size_t used = 0;
    size_t index = 0;
    while (index < document_lines(document)->length) {
        if (!text_equal(entry_field(document->arena, document_line(document, index)->text, ENTRY_NAME), name))
            index++;
        else if (used < wanted->length)
            document_replace_line(document, index++, wanted->items[used++]->text);
        else
            list_remove(document_lines(document), index);
    }
    for (; used < wanted->length; used++)
        document_insert_line(document, place_for_new_line(document, later), wanted->items[used]->text);
}

static int replace_in_files(struct host *host, const char *name, const struct value *lines, struct err *err)
{
    const struct value *later = NULL;
    DICT_EACH (file, lines) {
        struct document *document;
        if (open_file(host->arena, file->key->text, &document, err) < 0)
            return -1;
        /* A new shadow file would get the mode of any other. */
        if (!document->exists)
            continue;
        if (!later && file->value->length > 0)
            later = later_names(document, file->value->items[0]->text);
        replace_lines(document, name, file->value, later);
        if (document_changed(document) && document_save(host, document, NULL, err) < 0)
            return -1;
    }
    return 0;
}

/* As the shadow tools do. Their status does not matter, because each fails when its daemon is not running. */
static int flush_caches(struct host *host, struct err *err)
{
    static const char *const commands[] = { "nscd -i passwd", "nscd -i group", "sss_cache -UG" };
    for (size_t index = 0; index < ARRAY_LENGTH(commands); index++) {
        struct proc_spec spec = { .argv = text_words(host->arena, commands[index]) };
        struct proc_result result;
        if (proc_which(host->arena, spec.argv->items[0]->text) && host_run(host, &spec, &result, err) < 0)
            return -1;
    }
    return 0;
}

int entries_replace(struct host *host, const char *name, const struct value *lines, struct err *err)
{
    if (lckpwdf() < 0)
        return err_sys(err, errno, "lock", "/etc/.pwd.lock");
    int status = replace_in_files(host, name, lines, err);
    ulckpwdf();
    if (status < 0)
        return -1;
    return flush_caches(host, err);
}
