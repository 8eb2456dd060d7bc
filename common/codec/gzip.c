/* Checking a gzip stream against its checksum. */
#include "common/codec/gzip.h"

#include <dlfcn.h>
#include <fcntl.h>

#define ZLIB_LIBRARY "libz.so.1"
#define BLOCK_SIZE (64 << 10)

/* From zlib.h, which the build does not need for so little. */
#define Z_OK 0
#define Z_ERRNO (-1)
#define Z_DATA_ERROR (-3)
#define Z_BUF_ERROR (-5)

static struct {
    void *(*open)(int fd, const char *mode);
    int (*read)(void *file, void *buffer, unsigned size);
    const char *(*error)(void *file, int *code);
    int (*close)(void *file);
    unsigned long (*crc)(unsigned long start, const void *bytes, unsigned length);
} library;

static int load_library(struct err *err)
{
    if (library.open)
        return 0;
    void *loaded = dlopen(ZLIB_LIBRARY, RTLD_NOW);
    if (!loaded)
        return err_set_kind(err, ERR_UNAVAILABLE, "its checksums need %s: %s", ZLIB_LIBRARY, dlerror());
    library.read = dlsym(loaded, "gzread");
    library.error = dlsym(loaded, "gzerror");
    library.close = dlsym(loaded, "gzclose");
    library.crc = dlsym(loaded, "crc32");
    library.open = dlsym(loaded, "gzdopen");
    return 0;
}

int gzip_verify(int fd, struct err *err)
{
    if (load_library(err) < 0)
        return -1;
    AUTO_CLOSE int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    void *file = copy < 0 || lseek(copy, 0, SEEK_SET) < 0 ? NULL : library.open(copy, "rb");
    if (!file)
        return err_sys(err, errno, "read", NULL);
    fd_take(&copy);
    char buffer[BLOCK_SIZE];
    while (library.read(file, buffer, sizeof buffer) > 0)
        continue;
    int cause = errno;
    int code;
    library.error(file, &code);
    library.close(file);
    switch (code) {
    case Z_OK:
        return 0;
    case Z_BUF_ERROR:
        return err_set(err, "its gzip data is cut short");
    case Z_DATA_ERROR:
        return err_set(err, "its gzip data is damaged, or does not match its checksum");
    default:
        return err_sys(err, code == Z_ERRNO ? cause : ENOMEM, "read", NULL);
    }
}

int gzip_crc(const void *bytes, unsigned length, uint32_t *crc, struct err *err)
{
    if (load_library(err) < 0)
        return -1;
    *crc = (uint32_t)library.crc(*crc, bytes, length);
    return 0;
}
