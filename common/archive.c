#include "common/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <dlfcn.h>
#include <string.h>

#include "common/utf8.h"

#define ARCHIVE_LIBRARY "libarchive.so.13"
#define BLOCK_SIZE (64 << 10)

/* An entry of a zip's directory, which ends the file but for a comment of up to 64 KiB. */
#define ZIP_TAIL_SIZE (80 << 10)
#define ZIP_ENTRY_SIZE 46
#define ZIP_SYSTEM_OFFSET 5
#define ZIP_MODE_OFFSET 40
#define ZIP_SYSTEM_UNIX 3

static struct {
    struct archive *(*new)(void);
    int (*support_filters)(struct archive *);
    int (*support_format)(struct archive *, int);
    int (*add_password)(struct archive *, const char *);
    int (*open)(struct archive *, int, size_t);
    int (*next)(struct archive *, struct archive_entry **);
    la_ssize_t (*read)(struct archive *, void *, size_t);
    const char *(*describe)(struct archive *);
    int (*free)(struct archive *);
    const char *(*name)(struct archive_entry *);
    const char *(*symlink)(struct archive_entry *);
    const char *(*hardlink)(struct archive_entry *);
    const char *(*user)(struct archive_entry *);
    const char *(*group)(struct archive_entry *);
    const struct stat *(*status)(struct archive_entry *);
    int (*encrypted)(struct archive_entry *);
} library;

struct archive_reader {
    struct archive *archive;
    const char *path;
    bool lacks_modes;
};

static int load_library(struct err *err)
{
    if (library.new)
        return 0;
    void *loaded = dlopen(ARCHIVE_LIBRARY, RTLD_NOW);
    if (!loaded)
        return err_set_kind(err, ERR_UNAVAILABLE, "archives need %s: %s", ARCHIVE_LIBRARY, dlerror());
    library.support_filters = dlsym(loaded, "archive_read_support_filter_all");
    library.support_format = dlsym(loaded, "archive_read_support_format_by_code");
    library.add_password = dlsym(loaded, "archive_read_add_passphrase");
    library.open = dlsym(loaded, "archive_read_open_fd");
    library.next = dlsym(loaded, "archive_read_next_header");
    library.read = dlsym(loaded, "archive_read_data");
    library.describe = dlsym(loaded, "archive_error_string");
    library.free = dlsym(loaded, "archive_read_free");
    library.name = dlsym(loaded, "archive_entry_pathname");
    library.symlink = dlsym(loaded, "archive_entry_symlink");
    library.hardlink = dlsym(loaded, "archive_entry_hardlink");
    library.user = dlsym(loaded, "archive_entry_uname");
    library.group = dlsym(loaded, "archive_entry_gname");
    library.status = dlsym(loaded, "archive_entry_stat");
    library.encrypted = dlsym(loaded, "archive_entry_is_encrypted");
    library.new = dlsym(loaded, "archive_read_new");
    return 0;
}

static int failure(const struct archive_reader *reader, struct err *err)
{
    const char *cause = library.describe(reader->archive);
    return err_set(err, "reading the archive %s: %s", reader->path, cause ? cause : "it is damaged");
}

/* libarchive does not say whether it read a mode or made it up, so the last entry speaks for the archive. */
static bool zip_lacks_modes(struct arena *arena, int fd)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    unsigned char *tail = arena_zero(scratch, ZIP_TAIL_SIZE);
    off_t size = lseek(fd, 0, SEEK_END);
    ssize_t length = pread(fd, tail, ZIP_TAIL_SIZE, size > ZIP_TAIL_SIZE ? size - ZIP_TAIL_SIZE : 0);
    for (ssize_t at = length - ZIP_ENTRY_SIZE; at >= 0; at--) {
        const unsigned char *entry = tail + at;
        if (memcmp(entry, "PK\1\2", 4) == 0)
            return entry[ZIP_SYSTEM_OFFSET] != ZIP_SYSTEM_UNIX ||
                   (entry[ZIP_MODE_OFFSET] == 0 && entry[ZIP_MODE_OFFSET + 1] == 0);
    }
    return true;
}

int archive_open(struct arena *arena, int fd, const char *path, enum archive_kind kind, const char *password,
                 struct archive_reader **ret, struct err *err)
{
    static const int formats[] = { ARCHIVE_FORMAT_TAR, ARCHIVE_FORMAT_ZIP, ARCHIVE_FORMAT_RAR };
    if (load_library(err) < 0)
        return -1;
    bool lacks_modes = kind == ARCHIVE_ZIP && zip_lacks_modes(arena, fd);
    if (lseek(fd, 0, SEEK_SET) < 0)
        return err_sys(err, errno, "seek", path);
    struct archive_reader *reader = ARENA_NEW(arena, struct archive_reader);
    *reader = (struct archive_reader){ .archive = library.new(), .path = path, .lacks_modes = lacks_modes };
    if (!reader->archive)
        return err_sys(err, ENOMEM, "read", path);
    library.support_filters(reader->archive);
    library.support_format(reader->archive, formats[kind]);
    if (kind == ARCHIVE_RAR)
        library.support_format(reader->archive, ARCHIVE_FORMAT_RAR_V5);
    if (password)
        library.add_password(reader->archive, password);
    if (library.open(reader->archive, fd, BLOCK_SIZE) != ARCHIVE_OK) {
        failure(reader, err);
        archive_close(reader);
        return -1;
    }
    *ret = reader;
    return 0;
}

void archive_close(struct archive_reader *reader)
{
    library.free(reader->archive);
}

static int next_member(struct archive_reader *reader, struct archive_member *ret, struct err *err)
{
    struct archive_entry *entry;
    int status = library.next(reader->archive, &entry);
    if (status == ARCHIVE_EOF)
        return 0;
    if ((status != ARCHIVE_OK && status != ARCHIVE_WARN) || !library.name(entry) || !library.status(entry))
        return failure(reader, err);
    *ret = (struct archive_member){
        .name = library.name(entry),
        .symlink = library.symlink(entry),
        .hardlink = library.hardlink(entry),
        .user = library.user(entry),
        .group = library.group(entry),
        .status = *library.status(entry),
        .encrypted = library.encrypted(entry),
    };
    mode_t mode = ret->status.st_mode & ALLPERMS;
    ret->has_mode = !reader->lacks_modes || (mode != 0664 && mode != 0775);
    return 1;
}

int archive_next(struct archive_reader *reader, struct archive_member *ret, struct err *err)
{
    /* libarchive gives names in the thread's locale. */
    locale_t before = uselocale(utf8_locale());
    int found = next_member(reader, ret, err);
    uselocale(before);
    return found;
}

ssize_t archive_read(struct archive_reader *reader, void *buffer, size_t size, struct err *err)
{
    size_t filled = 0;
    while (filled < size) {
        la_ssize_t got = library.read(reader->archive, (char *)buffer + filled, size - filled);
        if (got < 0)
            return failure(reader, err);
        if (got == 0)
            break;
        filled += (size_t)got;
    }
    return (ssize_t)filled;
}
