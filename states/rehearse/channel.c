/* Sending messages and files between the inside of a rehearsal and the outside. */
#include "states/rehearse/channel.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "common/base/length_prefix.h"
#include "common/codec/msgpack.h"
#include "common/fs/content.h"
#include "common/fs/private.h"
#include "common/fs/read.h"

#define PEER "the rehearsal's socket"

static const struct sockaddr_un address = { AF_UNIX, "\0" CHANNEL_ADDRESS };
static const socklen_t address_length = offsetof(struct sockaddr_un, sun_path) + sizeof CHANNEL_ADDRESS;

static int send_bytes(void *context, const void *bytes, size_t length, struct err *err)
{
    const int *fd = context;
    for (size_t sent = 0; sent < length;) {
        ssize_t count = TEMP_FAILURE_RETRY(send(*fd, (const char *)bytes + sent, length - sent, MSG_NOSIGNAL));
        if (count < 0)
            return err_sys(err, errno, "write", PEER);
        sent += (size_t)count;
    }
    return 0;
}

static int receive_bytes(int fd, void *bytes, size_t length, struct err *err)
{
    ssize_t count = fs_read_full(fd, bytes, length, PEER, err);
    if (count < 0)
        return -1;
    if ((size_t)count < length)
        return err_sys(err, EPIPE, "read", PEER);
    return 0;
}

int channel_send(int fd, const struct value *message, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(err->arena);
    struct buf frame = { .arena = scratch };
    msgpack_encode_prefixed(&frame, message);
    if (frame.length - LENGTH_PREFIX_SIZE > CHANNEL_MESSAGE_MAX)
        return err_set(err, "a message of the rehearsal is larger than %zu MiB", CHANNEL_MESSAGE_MAX >> 20);
    return send_bytes(&fd, frame.data, frame.length, err);
}

void channel_send_error(int fd, const struct err *err)
{
    struct err ignored = { .arena = err->arena };
    struct value *message = dict_new(err->arena);
    dict_set_string(message, "error", err->text);
    dict_set_int(message, "kind", err->kind);
    dict_set_int(message, "errnum", err->errnum);
    channel_send(fd, message, &ignored);
}

int channel_receive(struct arena *arena, int fd, struct value **ret, struct err *err)
{
    char prefix[LENGTH_PREFIX_SIZE];
    if (receive_bytes(fd, prefix, sizeof prefix, err) < 0)
        return -1;
    size_t length = length_prefix_read(prefix);
    if (length > CHANNEL_MESSAGE_MAX)
        return err_sys(err, EMSGSIZE, "read", PEER);
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    char *bytes = arena_zero(scratch, length);
    struct value *message;
    if (receive_bytes(fd, bytes, length, err) < 0 || msgpack_decode(arena, bytes, length, &message, err) < 0)
        return -1;
    const char *error = value_text(dict_get(message, "error"));
    if (error) {
        err_record(err, (enum err_kind)dict_int(message, "kind", ERR_FAILED), "%s", error);
        err->errnum = (int)dict_int(message, "errnum", 0);
        return -1;
    }
    *ret = message;
    return 0;
}

int channel_send_file(int fd, struct value *message, int file, struct err *err)
{
    struct stat status;
    if (fstat(file, &status) < 0)
        return err_sys(err, errno, "stat", "a fetched file");
    dict_set_int(message, "size", status.st_size);
    struct fs_content content = fs_content_file(file, "a fetched file");
    if (channel_send(fd, message, err) < 0)
        return -1;
    return fs_content_each(&content, send_bytes, &fd, err);
}

int channel_listen(struct err *err)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (const struct sockaddr *)&address, address_length) < 0 || listen(fd, SOMAXCONN) < 0)
        return err_sys(err, errno, "listen on", PEER);
    return fd_take(&fd);
}

static int receive_file(int fd, int64_t size, int file, const char *path, struct err *err)
{
    char bytes[FS_CHUNK_SIZE];
    while (size > 0) {
        size_t length = (uint64_t)size < sizeof bytes ? (size_t)size : sizeof bytes;
        if (receive_bytes(fd, bytes, length, err) < 0 || fs_write_all(file, bytes, length, path, err) < 0)
            return -1;
        size -= (int64_t)length;
    }
    return 0;
}

int channel_ask(struct arena *arena, const struct value *request, int file, const char *path, struct value **ret,
                struct err *err)
{
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || TEMP_FAILURE_RETRY(connect(fd, (const struct sockaddr *)&address, address_length)) < 0)
        return err_sys(err, errno, "connect to", PEER);
    if (channel_send(fd, request, err) < 0 || channel_receive(arena, fd, ret, err) < 0)
        return -1;
    return receive_file(fd, dict_int(*ret, "size", 0), file, path, err);
}
