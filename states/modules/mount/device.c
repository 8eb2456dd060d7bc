/* Finding out which device a name stands for. */
#include "states/modules/mount/device.h"

#include "common/base/text.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"
#include "states/kit/tool.h"
#include "states/modules/mount/tables.h"

#define BLKID_FOUND_NOTHING 2

bool device_is_tag(const char *device)
{
    size_t length = strcspn(device, "=");
    return device[length] && mount_word_is_one_of(device, length, "UUID LABEL PARTUUID PARTLABEL ID");
}

const char *device_real_path(struct arena *arena, const char *device)
{
    /* Two slashes start the name of a CIFS share. */
    if (*device == '/' && device[1] != '/')
        return mount_real_path(arena, device);
    if (!device_is_tag(device))
        return device;
    const char *plain = text_replace(arena, text_replace(arena, device, "\"", ""), "'", "");
    size_t tag = strcspn(plain, "=");
    const char *name = text_replace(arena, text_replace(arena, plain + tag + 1, " ", "\\x20"), "/", "\\x2f");
    const char *link =
        arena_printf(arena, "/dev/disk/by-%s/%s", text_lower(arena, arena_copy(arena, plain, tag)), name);
    return fs_access(link, F_OK) == 0 ? mount_real_path(arena, link) : plain;
}

/* Gives NULL unless blkid has exactly one answer. Its cache is left out, since it may be outdated. */
static int ask_blkid(struct job *job, struct arena *arena, const struct value *question, const char **ret,
                     struct err *err)
{
    struct value *argv = WORDS(arena, "blkid", "-c", "/dev/null");
    list_extend(argv, question);
    int status = tool_try(job, arena, argv, ret, err);
    if (status < 0)
        return -1;
    if (status != 0 && status != BLKID_FOUND_NOTHING)
        return err_set(err, "blkid %s: exit status %d", text_join(arena, question, " "), status);
    if (!**ret || strchr(*ret, '\n'))
        *ret = NULL;
    return 0;
}

/* Also on a host without udev. Gives NULL for a tag that no device has. */
static int find_path(struct job *job, struct arena *arena, const char *device, const char **ret, struct err *err)
{
    *ret = device_real_path(arena, device);
    if (!device_is_tag(*ret))
        return 0;
    return ask_blkid(job, arena, WORDS(arena, "-o", "device", "-t", *ret), ret, err);
}

int device_is_absent(struct job *job, struct arena *arena, const char *device, struct err *err)
{
    const char *path;
    if (find_path(job, arena, device, &path, err) < 0)
        return -1;
    return !path || (text_starts_with(path, "/dev/") && fs_access(path, F_OK) < 0 && errno == ENOENT);
}

int device_convert(struct job *job, struct arena *arena, const char *device, const char *mount_by, const char **ret,
                   struct err *err)
{
    static const char *const tags[] = { "LABEL", "UUID", "PARTLABEL", "PARTUUID" };
    *ret = device;
    if (!mount_by)
        return 0;
    const char *tag = NULL;
    for (size_t index = 0; index < ARRAY_LENGTH(tags); index++) {
        if (strcasecmp(mount_by, tags[index]) == 0)
            tag = tags[index];
    }
    if (!tag && !text_equal(mount_by, "device"))
        return err_set_kind(err, ERR_USAGE, "mount_by is '%s', not device, label, uuid, partlabel or partuuid",
                            mount_by);
    const char *prefix = tag ? text_concat(arena, tag, "=", NULL) : "/";
    if (text_starts_with(device, prefix))
        return 0;
    const char *found;
    if (find_path(job, arena, device, &found, err) < 0)
        return -1;
    if (found && tag && ask_blkid(job, arena, WORDS(arena, "-o", "value", "-s", tag, "--", found), &found, err) < 0)
        return -1;
    if (!found)
        return err_set_kind(err, ERR_MISSING, "Device %s cannot be converted to %s", device, mount_by);
    *ret = tag ? text_concat(arena, prefix, found, NULL) : found;
    return 0;
}

const char *device_loop_attribute(struct arena *arena, const struct value *mount, const char *name)
{
    const char *path = arena_printf(arena, "/sys/dev/block/%s:%s/loop/%s", dict_text(mount, "major", ""),
                                    dict_text(mount, "minor", ""), name);
    struct value *text;
    if (fs_read_file(arena, path, FS_READ_MAX, &text, &(struct err){ .arena = arena }) < 0)
        return NULL;
    return text_strip_end(arena, text->text);
}

int swap_find(struct job *job, struct arena *arena, const char *device, struct value **ret, struct err *err)
{
    struct value *swaps;
    const char *path;
    if (swaps_read(job, arena, &swaps, err) < 0 || find_path(job, arena, device, &path, err) < 0)
        return -1;
    *ret = path ? dict_get(swaps, path) : NULL;
    return 0;
}
