/* Reading the kernel's tables of mounts and swap areas, editing fstab, and comparing their options. */
#include "states/modules/mount/tables.h"

#include <ctype.h>
#include <inttypes.h>

#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"
#include "states/facts/accounts.h"
#include "states/job/real_host.h"

static bool is_one_of(const char *word, size_t length, const char *words)
{
    for (const char *at = words; *at; at += strspn(at, " ")) {
        size_t size = strcspn(at, " ");
        if (size == length && strncmp(at, word, length) == 0)
            return true;
        at += size;
    }
    return false;
}

/* Both fstab and the kernel write a space as \040. */
static const char *unescape(struct arena *arena, const char *text)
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

static const char *format_entry(struct arena *arena, const struct fstab_entry *entry)
{
    static const char *const separators[] = { "\t\t", "\t", "\t", "\t", " ", "" };
    struct buf line = { .arena = arena };
    for (size_t field = 0; field < FSTAB_FIELDS; field++) {
        for (const char *at = entry->fields[field]; *at; at++)
            buf_printf(&line, isspace((unsigned char)*at) ? "\\%03o" : "%c", *at);
        buf_add_text(&line, separators[field]);
    }
    return buf_text(&line);
}

bool fstab_at(struct document *fstab, size_t index, struct fstab_entry *ret)
{
    const struct value *words = text_words(fstab->arena, document_line(fstab, index)->text);
    if (words->length <= FSTAB_OPTIONS || *words->items[0]->text == '#')
        return false;
    /* The last two fields may be left out, and a comment may stand in their place. */
    bool ended = false;
    for (size_t field = 0; field < FSTAB_FIELDS; field++) {
        ended |= field >= words->length || (field > FSTAB_OPTIONS && *words->items[field]->text == '#');
        ret->fields[field] = ended ? "0" : unescape(fstab->arena, words->items[field]->text);
    }
    return true;
}

static struct value *comparable(struct arena *arena, size_t field, const char *text)
{
    if (field != FSTAB_OPTIONS)
        return list_of_strings(arena, unescape(arena, text), NULL);
    struct value *parts = text_split(arena, unescape(arena, text), ",");
    list_sort(parts);
    return parts;
}

static bool matches_at(struct document *fstab, size_t index, const struct fstab_entry *pattern)
{
    struct fstab_entry entry;
    if (!fstab_at(fstab, index, &entry))
        return false;
    for (size_t field = 0; field < FSTAB_FIELDS; field++) {
        if (pattern->fields[field] && !value_equal(comparable(fstab->arena, field, pattern->fields[field]),
                                                   comparable(fstab->arena, field, entry.fields[field])))
            return false;
    }
    return true;
}

bool fstab_find(struct document *fstab, const struct fstab_entry *pattern, struct fstab_entry *ret)
{
    for (size_t index = 0; index < document_lines(fstab)->length; index++) {
        if (matches_at(fstab, index, pattern))
            return fstab_at(fstab, index, ret);
    }
    return false;
}

int fstab_pattern(const struct fstab_entry *entry, const struct value *match_on, struct fstab_entry *ret,
                  struct err *err)
{
    static const char *const names[] = { "device", "name", "fstype", "opts", "dump", "pass_num" };
    /* For these, many mounts share one device. */
    static const char by_name[] =
        "none tmpfs sysfs proc fusectl debugfs securityfs devtmpfs cgroup nfs nfs4 glusterfs btrfs ceph";
    *ret = (struct fstab_entry){ 0 };
    if (list_length(match_on) == 0 || list_contains_text(match_on, "auto")) {
        const char *type = entry->fields[FSTAB_TYPE];
        size_t field = is_one_of(type, strlen(type), by_name) ? FSTAB_NAME : FSTAB_DEVICE;
        ret->fields[field] = entry->fields[field];
        return 0;
    }
    LIST_EACH (name, match_on) {
        size_t field = 0;
        while (field < FSTAB_FIELDS && !value_is_text(name, names[field]))
            field++;
        if (field == FSTAB_FIELDS)
            return err_set_kind(err, ERR_USAGE, "Unrecognized key in match_on: %s", value_repr(err->arena, name));
        ret->fields[field] = entry->fields[field];
    }
    return 0;
}

enum fstab_edit fstab_put(struct document *fstab, const struct fstab_entry *pattern, const struct fstab_entry *entry)
{
    struct fstab_entry same;
    if (fstab_find(fstab, entry, &same))
        return FSTAB_PRESENT;
    for (size_t index = 0; index < document_lines(fstab)->length; index++) {
        if (matches_at(fstab, index, pattern)) {
            document_replace_line(fstab, index, format_entry(fstab->arena, entry));
            return FSTAB_CHANGED;
        }
    }
    document_append_line(fstab, format_entry(fstab->arena, entry));
    return FSTAB_NEW;
}

bool fstab_remove(struct document *fstab, const struct fstab_entry *pattern)
{
    size_t before = document_lines(fstab)->length;
    for (size_t index = before; index-- > 0;) {
        if (matches_at(fstab, index, pattern))
            list_remove(document_lines(fstab), index);
    }
    return document_lines(fstab)->length != before;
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

int mounts_read(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    struct value *rows;
    if (read_rows(job, arena, "/proc/self/mountinfo", &rows, err) < 0)
        return -1;
    *ret = dict_new(arena);
    LIST_EACH (row, rows) {
        /* Six fields, optional ones, a dash, and three more. */
        if (row->length < 10)
            continue;
        struct value *const *tail = row->items + row->length - 3;
        const struct value *numbers = text_split(arena, row->items[2]->text, ":");
        struct value *mount = dict_child(*ret, unescape(arena, row->items[4]->text));
        dict_set(mount, "mountid", row->items[0]);
        dict_set(mount, "parentid", row->items[1]);
        dict_set(mount, "major", numbers->items[0]);
        dict_set(mount, "minor", numbers->items[numbers->length - 1]);
        dict_set(mount, "root", row->items[3]);
        dict_set(mount, "opts", text_split(arena, row->items[5]->text, ","));
        dict_set(mount, "fstype", tail[0]);
        dict_set_string(mount, "device", unescape(arena, tail[1]->text));
        dict_set(mount, "superopts", text_split(arena, tail[2]->text, ","));
    }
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
            dict_set(dict_child(*ret, unescape(arena, words->items[0]->text)), columns[column],
                     words->items[column + 1]);
    }
    return 0;
}

const char *mount_real_path(struct arena *arena, const char *path)
{
    FS_WORKING_ON(path);
    AUTO_FREE char *real = realpath(path, NULL);
    return real ? arena_strdup(arena, real) : path;
}

const char *mount_real_device(struct arena *arena, const char *device)
{
    size_t tag = strcspn(device, "=");
    if (*device == '/')
        return mount_real_path(arena, device);
    if (!device[tag] || !is_one_of(device, tag, "UUID LABEL PARTUUID PARTLABEL"))
        return device;
    const char *link = arena_printf(arena, "/dev/disk/by-%s/%s", text_lower(arena, arena_copy(arena, device, tag)),
                                    text_replace(arena, device + tag + 1, "\"", ""));
    return fs_access(link, F_OK) == 0 ? mount_real_path(arena, link) : device;
}

bool mount_option_is_invisible(const char *option)
{
    static const char invisible[] =
        "_netdev actimeo auto backup-volfile-servers bg bind comment credentials defaults delay_connect direct-io-mode "
        "fg group intr loop noauto nobootwait nofail nointr nonempty nouser owner password port rbind reconnect "
        "remount retry secretfile soft transform_symlinks user users";
    return strncasecmp(option, "x-", 2) == 0 || is_one_of(option, strcspn(option, "="), invisible) ||
           text_ends_with(option, "%");
}

/* The kernel prints sizes in KiB, modes without a leading zero, and owners as numbers. */
static const char *as_kernel_prints(struct arena *arena, const char *option)
{
    const char *equals = strchr(option, '=');
    if (is_one_of(option, strlen(option), "tcp udp"))
        return arena_printf(arena, "proto=%s", option);
    if (!equals)
        return option;
    const char *key = arena_copy(arena, option, (size_t)(equals - option));
    const char *value = equals + 1;
    char *unit;
    uint64_t size = strtoull(value, &unit, 10);
    const char *scale = *unit ? strchr("kmgt", tolower((unsigned char)*unit)) : NULL;
    if (text_equal(key, "size") && scale)
        return arena_printf(arena, "size=%" PRIu64 "k", size << 10 * (4 - strlen(scale)));
    if (text_equal(key, "size") && !*unit)
        return arena_printf(arena, "size=%" PRIu64 "k", size >> 10);
    if (text_equal(key, "uid") && user_info(arena, value))
        return arena_printf(arena, "uid=%" PRId64, dict_int(user_info(arena, value), "uid", 0));
    if (text_equal(key, "gid"))
        return arena_printf(arena, "gid=%" PRId64, group_number(value));
    return *unit ? option : arena_printf(arena, "%s=%" PRIu64, key, size);
}

static bool shows(struct arena *arena, const struct value *mount, const char *wanted)
{
    struct value *options = value_shallow_copy(arena, dict_get(mount, "opts"));
    /* A bind mount can be read-only where its filesystem is not. */
    if (!is_one_of(wanted, strlen(wanted), "ro rw"))
        list_extend(options, dict_get(mount, "superopts"));
    LIST_EACH (option, options) {
        const char *shown = as_kernel_prints(arena, option->text);
        /* Version 4 is met by 4.2, and zstd by zstd:3. */
        const char *rest = text_after(shown, wanted);
        const char *continuations = strchr(wanted, '=') ? ".:" : "=";
        if (rest && (!*rest || strchr(continuations, *rest)))
            return true;
    }
    return false;
}

bool mount_has_option(struct arena *arena, const struct value *mount, const char *option)
{
    /* A default shows only by the absence of its opposite. */
    static const char *const defaults[][2] = {
        { "exec", "noexec" },    { "suid", "nosuid" },
        { "dev", "nodev" },      { "atime", "noatime" },
        { "async", "sync" },     { "acl", "noacl" },
        { "uid=0", "uid" },      { "gid=0", "gid" },
        { "mode=1777", "mode" }, { "user_xattr", "nouser_xattr" },
    };
    const char *wanted = as_kernel_prints(arena, text_replace(arena, option, "nfsvers=", "vers="));
    for (size_t index = 0; index < ARRAY_LENGTH(defaults); index++) {
        if (text_equal(wanted, defaults[index][0]) && !shows(arena, mount, defaults[index][1]))
            return true;
    }
    return shows(arena, mount, wanted);
}
