/* Log lines, to standard error and optionally a file. Logging never allocates and keeps errno. */
#pragma once

#include <stdbool.h>

#include "common/base/cleanup.h"

/* Longer lines are cut. */
#define LOG_LINE_MAX 8192

enum log_level {
    LEVEL_QUIET,
    LEVEL_CRITICAL,
    LEVEL_ERROR,
    LEVEL_WARNING,
    LEVEL_INFO,
    LEVEL_DEBUG,
    LEVEL_TRACE,
};

/* Takes the usual level names; false for any other. */
bool log_level_parse(const char *name, enum log_level *ret);

void log_set_console_level(enum log_level level);
/* A constant that goes before each line, to take a progress line off the terminal. */
void log_set_console_eraser(const char *codes);
/* Lines on standard error get the pid, and their priority where that is the journal. */
void log_as_service(void);
/* Takes over `fd`, or stops logging to a file when it is -1. */
void log_set_file(int fd, enum log_level level);
bool log_enabled(enum log_level level);

PRINTF_LIKE(2, 3) void log_at(enum log_level level, const char *format, ...);
#define log_critical(...) log_at(LEVEL_CRITICAL, __VA_ARGS__)
#define log_error(...) log_at(LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_at(LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_at(LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_at(LEVEL_DEBUG, __VA_ARGS__)
