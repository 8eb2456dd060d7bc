/* Reading the kernel's tables of mounts and swap areas. */
#include "states/modules/mount/tables.h"

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "states/job/real_host.h"

bool mount_word_is_one_of(const char *word, size_t length, const char *words)
{
    for (const char *at = words; *at; at += strspn(at, " ")) {
        size_t size = strcspn(at, " ");
        if (size == length && strncmp(at, word, length) == 0)
            return true;
        at += size;
    }
    return false;
}

const char *mount_unescape(struct arena *arena, const char *text)
{
    struct buf plain = { .arena = arena };
    for (const char *at = text; *at; at++) {
        if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
            buf_add_char(&plain, (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0')));
            at += 3;
        } else {
            buf_add_char(&plain, *at);
        }
    }
    return buf_text(&plain);
}

const char *mount_real_path(struct arena *arena, const char *path)
{
    FS_WORKING_ON(path);
    AUTO_FREE char *real = realpath(path, NULL);
    return real ? arena_strdup(arena, real) : path;
}

static int read_rows(struct job *job, struct arena *arena, const char *path, struct value **ret, struct err *err)
{
    struct value *text;
    if (job->real_host->read_proc(job, arena, path, &text, err) < 0)
        return -1;
    *ret = text_lines(arena, text->text, text->length);
    LIST_EACH (line, *ret)
        list_set(*ret, line_index, text_split(arena, text_replace(arena, line->text, "\t", " "), " "));
    return 0;
}

int mounts_list(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    struct value *rows;
    if (read_rows(job, arena, "/proc/self/mountinfo", &rows, err) < 0)
        return -1;
    *ret = list_new(arena);
    LIST_EACH (row, rows) {
        /* Six fields, optional ones, a dash, and three more. */
        if (row->length < 10)
            continue;
        struct value *const *tail = row->items + row->length - 3;
        const struct value *numbers = text_split(arena, row->items[2]->text, ":");
        struct value *mount = dict_new(arena);
        list_add(*ret, mount);
        dict_set_string(mount, "point", mount_unescape(arena, row->items[4]->text));
        dict_set(mount, "mountid", row->items[0]);
        dict_set(mount, "parentid", row->items[1]);
        dict_set(mount, "major", numbers->items[0]);
        dict_set(mount, "minor", numbers->items[numbers->length - 1]);
        dict_set(mount, "root", row->items[3]);
        dict_set(mount, "opts", text_split(arena, row->items[5]->text, ","));
        dict_set(mount, "fstype", tail[0]);
        dict_set_string(mount, "device", mount_unescape(arena, tail[1]->text));
        dict_set(mount, "superopts", text_split(arena, tail[2]->text, ","));
    }
    return 0;
}

int mounts_read(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    struct value *all;
    if (mounts_list(job, arena, &all, err) < 0)
        return -1;
    *ret = dict_new(arena);
    LIST_EACH (mount, all)
        dict_put(*ret, dict_remove(mount, "point"), mount);
    return 0;
}

/* Whether a later mount on a folder above hides this one. */
static bool is_covered(const struct value *all, const struct value *mount)
{
    LIST_EACH (other, all) {
        const char *above = dict_text(other, "point", "");
        if (value_equal(dict_get(other, "parentid"), dict_get(mount, "parentid")) && !text_equal(above, "/") &&
            !text_is_empty(path_below(dict_text(mount, "point", ""), above)))
            return true;
    }
    return false;
}

static void find_at(struct mount_point *found, const char *point)
{
    LIST_EACH (mount, found->all) {
        if (!value_is_text(dict_get(mount, "point"), point) || is_covered(found->all, mount))
            continue;
        bool lies_on_top = found->top && value_equal(dict_get(found->top, "mountid"), dict_get(mount, "parentid"));
        if (!lies_on_top || value_is_text(dict_get(found->top, "fstype"), "autofs"))
            found->layers = 0;
        found->layers++;
        found->top = mount;
    }
}

int mount_find(struct job *job, struct arena *arena, const char *name, struct mount_point *ret, struct err *err)
{
    struct value *all;
    if (mounts_list(job, arena, &all, err) < 0)
        return -1;
    *ret = (struct mount_point){ .all = all };
    /* Resolving links would hang on a dead network mount, so the name as it stands comes first. */
    find_at(ret, path_normal(arena, name));
    if (!ret->top)
        find_at(ret, mount_real_path(arena, name));
    return 0;
}

int swaps_read(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    static const char *const columns[] = { "type", "size", "used", "priority" };
    struct value *rows;
    if (read_rows(job, arena, "/proc/swaps", &rows, err) < 0)
        return -1;
    *ret = dict_new(arena);
    LIST_EACH (row, rows) {
        const struct value *words = text_words(arena, text_join(arena, row, " "));
        for (size_t column = 0; row_index > 0 && column < ARRAY_LENGTH(columns) && column + 1 < words->length; column++)
            dict_set(dict_child(*ret, mount_unescape(arena, words->items[0]->text)), columns[column],
                     words->items[column + 1]);
    }
    return 0;
}
