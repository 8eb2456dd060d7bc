/* Finding and editing the entries of fstab. */
#include "states/modules/mount/fstab.h"

#include <ctype.h>

#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/mounts.h"
#include "common/fs/path.h"
#include "states/kit/edit/columns.h"
#include "states/modules/mount/device.h"
#include "states/modules/mount/options.h"
#include "states/modules/mount/tables.h"

static const char *escape(struct arena *arena, const char *text)
{
    struct buf escaped = { .arena = arena };
    for (const char *at = text; *at; at++) {
        if (isspace((unsigned char)*at) || (at == text && *at == '#'))
            buf_printf(&escaped, "\\%03o", *at);
        else
            buf_add_char(&escaped, *at);
    }
    return buf_text(&escaped);
}

static const char *format_entry(struct arena *arena, const struct fstab_entry *entry)
{
    static const char *const separators[] = { "\t\t", "\t", "\t", "\t", " ", "" };
    struct buf line = { .arena = arena };
    for (size_t field = 0; field < FSTAB_FIELDS; field++)
        buf_printf(&line, "%s%s", escape(arena, entry->fields[field]), separators[field]);
    return buf_text(&line);
}

/* A comment starts with a word that starts with "#". */
static struct columns columns_at(struct document *fstab, size_t index)
{
    const char *line = document_line(fstab, index)->text;
    const char *end = strchrnul(line, '#');
    while (*end && end > line && !isblank((unsigned char)end[-1]))
        end = strchrnul(end + 1, '#');
    return columns_split(fstab->arena, line, (size_t)(end - line));
}

bool fstab_at(struct document *fstab, size_t index, struct fstab_entry *ret)
{
    const struct value *words = columns_at(fstab, index).words;
    if (words->length <= FSTAB_TYPE)
        return false;
    *ret = (struct fstab_entry){ { [FSTAB_OPTIONS] = "defaults", [FSTAB_DUMP] = "0", [FSTAB_PASS] = "0" } };
    for (size_t field = 0; field < FSTAB_FIELDS && field < words->length; field++)
        ret->fields[field] = mount_unescape(fstab->arena, words->items[field]->text);
    return true;
}

bool fstab_has_mount_point(const struct fstab_entry *entry)
{
    return *entry->fields[FSTAB_NAME] == '/' && !text_equal(entry->fields[FSTAB_TYPE], "swap");
}

/* The same for all names of one thing. `mounted` are the mount points in use, which hold no links and may hang. */
static const char *identity(const struct value *mounted, const struct fstab_entry *entry, size_t field)
{
    struct arena *arena = mounted->arena;
    const char *text = entry->fields[field];
    if (field == FSTAB_DEVICE)
        return path_normal(arena, device_real_path(arena, text));
    if (!fstab_has_mount_point(entry))
        return "none";
    const char *point = path_normal(arena, text_concat(arena, "/.", text, NULL));
    return list_contains_text(mounted, point) ? point : mount_real_path(arena, point);
}

static bool same_field(const struct value *mounted, const struct fstab_entry *a, const struct fstab_entry *b,
                       size_t field)
{
    if (text_equal(a->fields[field], b->fields[field]))
        return true;
    if (field == FSTAB_DEVICE || field == FSTAB_NAME)
        return text_equal(identity(mounted, a, field), identity(mounted, b, field));
    return field == FSTAB_OPTIONS && mount_options_equal(mounted->arena, a->fields[field], b->fields[field]);
}

static bool matches(const struct value *mounted, const struct fstab_entry *pattern, const struct fstab_entry *entry)
{
    /* The device comes last, so that only those of likely entries are looked up. */
    for (size_t field = FSTAB_FIELDS; field-- > 0;) {
        if (pattern->fields[field] && !same_field(mounted, pattern, entry, field))
            return false;
    }
    return true;
}

/* The indexes of the lines that match. */
static struct value *matching_lines(struct document *fstab, const struct fstab_entry *pattern)
{
    const struct value *mounted = fs_mount_points(fstab->arena);
    struct value *lines = list_new(fstab->arena);
    for (size_t index = 0; index < document_lines(fstab)->length; index++) {
        struct fstab_entry entry;
        if (fstab_at(fstab, index, &entry) && matches(mounted, pattern, &entry))
            list_add(lines, value_int(fstab->arena, (int64_t)index));
    }
    return lines;
}

bool fstab_find(struct document *fstab, const struct fstab_entry *pattern, struct fstab_entry *ret)
{
    const struct value *first = list_at(matching_lines(fstab, pattern), 0);
    return first && fstab_at(fstab, (size_t)first->integer, ret);
}

static struct fstab_entry identity_pattern(const struct fstab_entry *entry)
{
    if (fstab_has_mount_point(entry))
        return (struct fstab_entry){ { [FSTAB_NAME] = entry->fields[FSTAB_NAME] } };
    return (struct fstab_entry){ { [FSTAB_DEVICE] = entry->fields[FSTAB_DEVICE], [FSTAB_NAME] = "none" } };
}

int fstab_pattern(const struct fstab_entry *entry, const struct value *match_on, struct fstab_entry *ret,
                  struct err *err)
{
    static const char *const names[] = { "device", "name", "fstype", "opts", "dump", "pass_num" };
    if (list_length(match_on) == 0 || list_contains_text(match_on, "auto")) {
        *ret = identity_pattern(entry);
        return 0;
    }
    *ret = (struct fstab_entry){ 0 };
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

/* Changes only the fields that differ. Returns whether any does. */
static bool update_line(struct document *fstab, size_t index, const struct fstab_entry *entry)
{
    const struct value *mounted = fs_mount_points(fstab->arena);
    struct columns columns = columns_at(fstab, index);
    struct fstab_entry old;
    bool has_changed = false;
    if (!fstab_at(fstab, index, &old))
        return false;
    for (size_t field = 0; field < FSTAB_FIELDS; field++) {
        /* It matters which of a device's names is written, since not all of them last. */
        if (field == FSTAB_DEVICE && text_equal(old.fields[field], entry->fields[field]))
            continue;
        if (field != FSTAB_DEVICE && same_field(mounted, &old, entry, field))
            continue;
        while (columns.words->length < field)
            columns_set(&columns, columns.words->length, old.fields[columns.words->length]);
        columns_set(&columns, field, escape(fstab->arena, entry->fields[field]));
        has_changed = true;
    }
    if (has_changed)
        document_replace_line(fstab, index, columns_join(&columns));
    return has_changed;
}

/* Such a line changes the mount that a line before it has made, as for a read-only bind mount. */
static bool is_remount(struct arena *arena, const struct fstab_entry *entry)
{
    return list_contains_text(text_split(arena, entry->fields[FSTAB_OPTIONS], ","), "remount");
}

/* mount -a goes from the top, so a mount must come before those inside it, or it would hide them. */
static size_t place_for(struct document *fstab, const struct fstab_entry *entry)
{
    size_t end = document_lines(fstab)->length;
    for (size_t index = 0; index < end && fstab_has_mount_point(entry); index++) {
        struct fstab_entry other;
        if (fstab_at(fstab, index, &other) && fstab_has_mount_point(&other) &&
            !text_is_empty(path_below(path_normal(fstab->arena, other.fields[FSTAB_NAME]), entry->fields[FSTAB_NAME])))
            return index;
    }
    return end;
}

enum fstab_edit fstab_put(struct document *fstab, const struct fstab_entry *pattern, const struct fstab_entry *entry)
{
    struct arena *arena = fstab->arena;
    struct fstab_entry own = identity_pattern(entry);
    const struct value *own_lines = matching_lines(fstab, &own);
    const struct value *matching = matching_lines(fstab, pattern);
    struct value *copies = list_new(arena);
    const struct value *chosen = NULL;
    LIST_EACH (line, matching) {
        struct fstab_entry old;
        if (!fstab_at(fstab, (size_t)line->integer, &old) || is_remount(arena, &old) != is_remount(arena, entry))
            continue;
        if (list_contains(own_lines, line))
            list_add(copies, line);
        else if (!chosen)
            chosen = line;
    }
    if (copies->length > 0)
        chosen = copies->items[0];
    if (!chosen) {
        size_t place = is_remount(arena, entry) ? document_lines(fstab)->length : place_for(fstab, entry);
        document_insert_line(fstab, place, format_entry(arena, entry));
        return FSTAB_NEW;
    }
    bool has_changed = update_line(fstab, (size_t)chosen->integer, entry);
    /* systemd refuses a second entry for one mount point, and mount -a would put it on top. */
    for (size_t copy = copies->length; copy-- > 1;)
        list_remove(document_lines(fstab), (size_t)copies->items[copy]->integer);
    return has_changed || copies->length > 1 ? FSTAB_CHANGED : FSTAB_PRESENT;
}

bool fstab_remove(struct document *fstab, const char *point, const char *device)
{
    struct fstab_entry pattern = { { [FSTAB_NAME] = mount_unescape(fstab->arena, point) } };
    if (device)
        pattern.fields[FSTAB_DEVICE] = mount_unescape(fstab->arena, device);
    struct value *lines = matching_lines(fstab, &pattern);
    list_reverse(lines);
    LIST_EACH (line, lines)
        list_remove(document_lines(fstab), (size_t)line->integer);
    return lines->length > 0;
}
