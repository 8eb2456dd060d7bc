/* Making and removing the copies that a tool reads as another user. */
#include "states/kit/source/user_copy.h"

#include <fcntl.h>

#include "common/base/text.h"
#include "common/fs/private.h"
#include "common/fs/scratch.h"
#include "states/facts/accounts.h"
#include "states/kit/source/source.h"

int loan_file(struct loan *loan, const char *source, const char **ret, struct err *err)
{
    *ret = source;
    if (!text_starts_with(source, "salt://"))
        return 0;
    struct source_file file;
    struct value *text;
    if (source_fetch_plain(loan->job, loan->arena, source, loan->saltenv, &file, err) < 0 ||
        source_text(loan->job, loan->arena, &file, NULL, NULL, &text, err) < 0)
        return -1;
    return loan_text(loan, text, ret, err);
}

int loan_text(struct loan *loan, const struct value *text, const char **ret, struct err *err)
{
    /* Our own $TMPDIR may be closed to that user. */
    char *path = fs_scratch_template(loan->arena, "/tmp", "");
    AUTO_CLOSE int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, errno, "create", path);
    if (!loan->paths)
        loan->paths = list_new(loan->arena);
    list_add_string(loan->paths, path);
    *ret = path;
    if (loan->user && fchown(fd, (uid_t)dict_int(user_info(loan->arena, loan->user), "uid", -1), (gid_t)-1) < 0)
        return err_sys(err, errno, "chown", path);
    return fs_write_all(fd, text->text, text->length, path, err);
}

void loan_end(struct loan *loan)
{
    LIST_EACH (path, loan->paths)
        unlink(path->text);
}
