/* The least that a program must ask of the kernel for each masterless workload.
 * usage: floor nothing | floor check|create|create-synced|commands COUNT FOLDER | floor packages */
#include <err.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MODE 0640

static int must(long result, const char *operation)
{
    if (result < 0)
        err(1, "%s", operation);
    return (int)result;
}

static void check(const char *path, const char *text)
{
    char found[4096];
    struct stat status;
    int fd = must(open(path, O_RDONLY), path);
    must(fstat(fd, &status), "fstat");
    size_t length = (size_t)must(read(fd, found, sizeof found), "read");
    bool ended = must(read(fd, found + length, sizeof found - length), "read") == 0;
    if (!ended || length != strlen(text) || memcmp(found, text, length) != 0 || (status.st_mode & 07777) != MODE)
        errx(1, "%s differs", path);
    close(fd);
}

static void create(const char *path, const char *text, bool synced)
{
    char temporary[4200];
    snprintf(temporary, sizeof temporary, "%s.new", path);
    int fd = must(open(temporary, O_WRONLY | O_CREAT | O_EXCL, MODE), temporary);
    must(write(fd, text, strlen(text)), "write");
    if (synced)
        must(fsync(fd), "fsync");
    must(close(fd), "close");
    must(rename(temporary, path), "rename");
}

static void command(const char *path, long number)
{
    char script[4200], output[4096];
    snprintf(script, sizeof script, "echo %ld >%s", number, path);
    int ends[2], status;
    must(pipe2(ends, O_CLOEXEC), "pipe");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    if (posix_spawn(&child, "/bin/sh", &actions, NULL, (char *[]){ "sh", "-c", script, NULL }, environ) != 0)
        errx(1, "cannot start sh");
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    while (must(read(ends[0], output, sizeof output), "read") > 0)
        continue;
    close(ends[0]);
    if (waitpid(child, &status, 0) < 0 || status != 0)
        errx(1, "%s failed", script);
}

static void read_package_database(void)
{
    char block[65536];
    int fd = must(open("/var/lib/dpkg/status", O_RDONLY), "open");
    while (must(read(fd, block, sizeof block), "read") > 0)
        continue;
}

int main(int argc, char **argv)
{
    const char *work = argc > 1 ? argv[1] : "nothing";
    if (strcmp(work, "packages") == 0)
        read_package_database();
    long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    for (long number = 0; number < count; number++) {
        char path[4096], text[64];
        snprintf(path, sizeof path, "%s/%ld.conf", argv[3], number);
        snprintf(text, sizeof text, "setting_%ld = on\n", number);
        if (strcmp(work, "check") == 0)
            check(path, text);
        else if (strcmp(work, "commands") == 0)
            command(path, number);
        else
            create(path, text, strcmp(work, "create-synced") == 0);
    }
    return 0;
}
