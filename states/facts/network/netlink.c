/* Sending a request over rtnetlink, and reading the attributes of its answers. */
#include "states/facts/network/netlink.h"

#include <arpa/inet.h>
#include <string.h>

#define REPLY_SIZE 32768

struct value *netlink_attribute(struct arena *arena, const struct nlmsghdr *message, size_t header_size, int type)
{
    const char *bytes = (const char *)message;
    for (size_t at = NLMSG_SPACE(header_size); at + sizeof(struct rtattr) <= message->nlmsg_len;) {
        struct rtattr header;
        memcpy(&header, bytes + at, sizeof header);
        if (header.rta_len < sizeof header || at + header.rta_len > message->nlmsg_len)
            break;
        if (header.rta_type == type)
            return value_bytes(arena, bytes + at + sizeof header, header.rta_len - sizeof header);
        at += RTA_ALIGN(header.rta_len);
    }
    return NULL;
}

const char *netlink_address(struct arena *arena, int family, const void *bytes)
{
    char text[INET6_ADDRSTRLEN];
    if (inet_ntop(family, bytes, text, sizeof text))
        return arena_strdup(arena, text);
    return "";
}

const char *netlink_netmask(struct arena *arena, unsigned prefix_length)
{
    uint32_t mask = prefix_length ? htonl(UINT32_MAX << (32 - prefix_length)) : 0;
    return netlink_address(arena, AF_INET, &mask);
}

static int read_replies(int fd, char *reply, netlink_reader *reader, void *context)
{
    for (ssize_t length; (length = TEMP_FAILURE_RETRY(recv(fd, reply, REPLY_SIZE, 0))) > 0;) {
        for (size_t at = 0; at + sizeof(struct nlmsghdr) <= (size_t)length;) {
            const struct nlmsghdr *message = (const void *)(reply + at);
            if (message->nlmsg_type == NLMSG_DONE)
                return 0;
            if (message->nlmsg_type == NLMSG_ERROR) {
                errno = -((const struct nlmsgerr *)NLMSG_DATA(message))->error;
                return -1;
            }
            reader(context, message);
            at += NLMSG_ALIGN(message->nlmsg_len);
        }
    }
    return -1;
}

int netlink_dump(struct arena *arena, uint16_t request_type, int family, netlink_reader *reader, void *context,
                 struct err *err)
{
    /* The fixed part of every such request starts with the family, and this one is the longest. */
    struct {
        struct nlmsghdr header;
        struct ifinfomsg fixed;
    } request = {
        .header = { sizeof request, request_type, .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
        .fixed = { .ifi_family = (unsigned char)family },
    };
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
    if (fd < 0 || send(fd, &request, sizeof request, 0) < 0 ||
        read_replies(fd, arena_zero(scratch, REPLY_SIZE), reader, context) < 0)
        return err_sys(err, errno, "ask the kernel about", "the network");
    return 0;
}
