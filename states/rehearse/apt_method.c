/* pinch-apt-method: stands in for apt's http and https methods inside a rehearsal, and has the outside download. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/fs/read.h"
#include "states/rehearse/channel.h"

static const char *const digests[][2] = {
    { "md5", "MD5Sum" },
    { "sha1", "SHA1" },
    { "sha256", "SHA256" },
    { "sha512", "SHA512" },
};

/* A status line, then "Name: value" lines, then an empty one. NULL at the end of the input. */
static struct value *read_message(struct arena *arena)
{
    struct value *fields = dict_new(arena);
    AUTO_FREE char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, stdin) > 0) {
        const char *colon = strstr(line, ": ");
        if (*line == '\n')
            return fields;
        if (colon)
            dict_set_string(fields, arena_copy(arena, line, (size_t)(colon - line)), text_strip(arena, colon + 1));
    }
    return NULL;
}

static int fetch(struct arena *arena, const char *url, const char *path, struct err *err)
{
    struct value *request = dict_new(arena);
    struct value *reply;
    dict_set_string(request, "service", "apt");
    dict_set_string(request, "url", url);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        return err_sys(err, errno, "create", path);
    const char *sums[ARRAY_LENGTH(digests)];
    if (channel_ask(arena, request, fd, path, &reply, err) < 0)
        return -1;
    for (size_t index = 0; index < ARRAY_LENGTH(digests); index++) {
        if (fs_digest_file(arena, digests[index][0], path, &sums[index], err) < 0)
            return -1;
    }
    long long size = dict_int(reply, "size", 0);
    printf("200 URI Start\nURI: %s\nSize: %lld\n\n", url, size);
    printf("201 URI Done\nURI: %s\nFilename: %s\nSize: %lld\nChecksum-FileSize-Hash: %lld\n", url, path, size, size);
    for (size_t index = 0; index < ARRAY_LENGTH(digests); index++)
        printf("%s-Hash: %s\n", digests[index][1], sums[index]);
    return 0;
}

int main(void)
{
    printf("100 Capabilities\nVersion: 1.2\nSend-URI-Encoded: true\n\n");
    while (fflush(stdout) == 0) {
        AUTO_ARENA struct arena *arena = arena_new();
        struct err err = { .arena = arena };
        const struct value *message = read_message(arena);
        const char *url = dict_text(message, "URI", NULL);
        const char *path = dict_text(message, "Filename", NULL);
        if (!message)
            return 0;
        if (!url || !path)
            continue;
        if (fetch(arena, url, path, &err) < 0) {
            unlink(path);
            /* apt tries other names for an index that is absent, and only warns of a server that is down. */
            printf("400 URI Failure\nURI: %s\nMessage: %s\n%s\n", url, text_replace(arena, err.text, "\n", " "),
                   err.kind == ERR_MISSING && err.errnum == 0 ? "FailReason: HttpError404" : "Transient-Failure: true");
        }
        putchar('\n');
    }
    return 1;
}
