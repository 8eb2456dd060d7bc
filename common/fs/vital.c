/* Refusing to remove or replace a folder that the system needs. */
#include "common/fs/vital.h"

#include "common/base/text.h"

static const char *const vital_folders[] = {
    "/",        "/bin",       "/boot",     "/dev",       "/etc",  "/etc/pve", "/home", "/lib",
    "/lib64",   "/proc",      "/root",     "/run",       "/sbin", "/sys",     "/usr",  "/usr/bin",
    "/usr/lib", "/usr/lib64", "/usr/sbin", "/usr/share", "/var",  "/var/lib",
};

static bool is_vital(const struct fs_place *place)
{
    for (size_t index = 0; index < ARRAY_LENGTH(vital_folders); index++) {
        if (text_equal(place->real, vital_folders[index]))
            return fs_is_folder(place);
    }
    return false;
}

int fs_check_expendable(struct arena *arena, const struct fs_place *place, const char *op, struct err *err)
{
    struct value *entries = NULL;
    if (is_vital(place) && fs_list_place(arena, place, &entries, err) < 0)
        return -1;
    if (list_length(entries) == 0)
        return 0;
    return err_set(err, "Refusing to %s \"%s\", which the system needs. Is a part of the path missing?", op,
                   place->real);
}

int fs_check_path_expendable(struct arena *arena, const char *path, const char *op, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(arena, path, FS_FOLLOW, &place, err) < 0)
        return -1;
    return fs_check_expendable(arena, &place, op, err);
}
