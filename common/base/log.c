/* Formatting log lines, masking the secrets in them, and writing them out. */
#include "common/base/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>

#include "common/base/mask.h"

static const char *const level_names[] = { "QUIET", "CRITICAL", "ERROR", "WARNING", "INFO", "DEBUG", "TRACE" };

static enum log_level console_level = LEVEL_WARNING;
static enum log_level file_level = LEVEL_QUIET;
static int file_fd = -1;
static bool as_service, to_journal;
static const char *eraser = "";

bool log_level_parse(const char *name, enum log_level *ret)
{
    if (strcasecmp(name, "all") == 0 || strcasecmp(name, "garbage") == 0)
        name = "trace";
    else if (strcasecmp(name, "profile") == 0)
        name = "info";
    for (size_t level = 0; level < ARRAY_LENGTH(level_names); level++) {
        if (strcasecmp(name, level_names[level]) == 0) {
            *ret = (enum log_level)level;
            return true;
        }
    }
    return false;
}

void log_set_console_level(enum log_level level)
{
    console_level = level;
}

void log_set_console_eraser(const char *codes)
{
    eraser = codes;
}

void log_as_service(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat stream;
    char own[48] = "";
    if (fstat(STDERR_FILENO, &stream) == 0)
        snprintf(own, sizeof own, "%llu:%llu", (unsigned long long)stream.st_dev, (unsigned long long)stream.st_ino);
    as_service = true;
    to_journal = journal && strcmp(journal, own) == 0;
}

void log_set_file(int fd, enum log_level level)
{
    fd_close(&file_fd);
    file_fd = fd;
    file_level = fd < 0 ? LEVEL_QUIET : level;
}

bool log_enabled(enum log_level level)
{
    return level != LEVEL_QUIET && (level <= console_level || level <= file_level);
}

/* One write, so that lines of several processes do not mix. A full disk must not stop the work, so errors pass. */
static void write_line(int fd, char *prefix, char *message)
{
    struct iovec parts[] = { { prefix, strlen(prefix) }, { message, strlen(message) }, { "\n", 1 } };
    while (writev(fd, parts, ARRAY_LENGTH(parts)) < 0 && errno == EINTR)
        continue;
}

/* Puts a star in the place of each URL's user and password. */
static void hide_credentials(char *message)
{
    for (char *host = message; (host = strstr(host, "://"));) {
        host += strlen("://");
        const char *at = memrchr(host, '@', strcspn(host, "/<'\" \t\n"));
        if (at && at > host) {
            *host = '*';
            memmove(host + 1, at, strlen(at) + 1);
        }
    }
}

/* `message` has room for LOG_LINE_MAX bytes. */
static void hide_secrets(char *message, bool is_cut)
{
    char plain[LOG_LINE_MAX];
    struct mask_search search = { .text = plain, .length = strlen(message), .is_cut = is_cut };
    memcpy(plain, message, search.length + 1);
    size_t copied = 0;
    size_t used = 0;
    for (; used < LOG_LINE_MAX && mask_next(&search); copied = search.end)
        used += (size_t)snprintf(message + used, LOG_LINE_MAX - used, "%.*s" MASK_TEXT, (int)(search.start - copied),
                                 plain + copied);
    if (used < LOG_LINE_MAX)
        snprintf(message + used, LOG_LINE_MAX - used, "%s", plain + copied);
}

void log_at(enum log_level level, const char *format, ...)
{
    if (!log_enabled(level))
        return;
    int saved = errno;
    char message[LOG_LINE_MAX];
    char prefix[96];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (mask_secrets())
        hide_secrets(message, length >= LOG_LINE_MAX);
    hide_credentials(message);

    if (level <= console_level) {
        static const char *const priorities[] = { "", "<2>", "<3>", "<4>", "<6>", "<7>", "<7>" };
        if (as_service)
            snprintf(prefix, sizeof prefix, "%s[%-8s][%d] ", to_journal ? priorities[level] : "", level_names[level],
                     (int)getpid());
        else
            snprintf(prefix, sizeof prefix, "%s[%-8s] ", eraser, level_names[level]);
        write_line(STDERR_FILENO, prefix, message);
    }
    if (level <= file_level) {
        time_t now = time(NULL);
        struct tm local;
        size_t used = strftime(prefix, sizeof prefix, "%F %T", localtime_r(&now, &local));
        snprintf(prefix + used, sizeof prefix - used, " [%-8s][%d] ", level_names[level], (int)getpid());
        write_line(file_fd, prefix, message);
    }
    errno = saved;
}
