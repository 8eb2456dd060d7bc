/* Sending and receiving descriptors over a Unix socket. */
#include "common/os/socket.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union fd_room {
    char bytes[CMSG_SPACE(SOCKET_FDS_MAX * sizeof(int))];
    struct cmsghdr header;
};

bool socket_send_fds(int socket, const void *bytes, size_t length, const int *fds, size_t count)
{
    struct iovec content = { (void *)bytes, length };
    struct msghdr message = { .msg_iov = &content, .msg_iovlen = 1 };
    union fd_room room = { .bytes = "" };
    if (count > 0) {
        room.header.cmsg_len = CMSG_LEN(count * sizeof *fds);
        room.header.cmsg_level = SOL_SOCKET;
        room.header.cmsg_type = SCM_RIGHTS;
        memcpy(room.bytes + CMSG_LEN(0), fds, count * sizeof *fds);
        message.msg_control = &room;
        message.msg_controllen = CMSG_SPACE(count * sizeof *fds);
    }
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) == (ssize_t)length;
}

bool socket_receive_fds(int socket, void *bytes, size_t length, int *fds, size_t count)
{
    struct iovec content = { bytes, length };
    union fd_room room = { .bytes = "" };
    struct msghdr message = {
        .msg_iov = &content, .msg_iovlen = 1, .msg_control = &room, .msg_controllen = sizeof room
    };
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != (ssize_t)length ||
        room.header.cmsg_len != CMSG_LEN(count * sizeof *fds))
        return false;
    memcpy(fds, room.bytes + CMSG_LEN(0), count * sizeof *fds);
    return true;
}
