/* Making and removing the copies that a tool reads as another user. */
#include "states/kit/source/user_copy.h"

#include <fcntl.h>

#include "common/base/text.h"
#include "common/fs/private.h"
#include "common/fs/scratch.h"
#include "states/facts/accounts.h"
#include "states/kit/source/source.h"

int user_copy_of_source(struct user_copies *copies, const char *source, const char **ret, struct err *err)
{
    *ret = source;
    if (!text_starts_with(source, "salt://"))
        return 0;
    struct source_file file;
    struct value *text;
    if (source_fetch_plain(copies->job, copies->arena, source, copies->saltenv, &file, err) < 0 ||
        source_text(copies->job, copies->arena, &file, NULL, NULL, &text, err) < 0)
        return -1;
    return user_copy_of_text(copies, text, ret, err);
}

int user_copy_of_text(struct user_copies *copies, const struct value *text, const char **ret, struct err *err)
{
    /* Our own $TMPDIR may be closed to that user. */
    char *path = fs_scratch_template(copies->arena, "/tmp", "");
    AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, errno, "create", path);
    if (!copies->paths)
        copies->paths = list_new(copies->arena);
    list_add_string(copies->paths, path);
    *ret = path;
    struct value *owner = NULL;
    if (copies->user && user_find(copies->arena, copies->user, &owner, err) < 0)
        return -1;
    if (owner && fchown(fd, (uid_t)dict_int(owner, "uid", -1), (gid_t)-1) < 0)
        return err_sys(err, errno, "chown", path);
    return fs_write_all(fd, text->text, text->length, path, err);
}

void user_copies_remove(struct user_copies *copies)
{
    LIST_EACH (path, copies->paths)
        unlink(path->text);
}
