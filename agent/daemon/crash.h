/* Logging a backtrace when a process of the daemon crashes. */
#pragma once

/* From now on, a crash of this process or a fork of it logs a backtrace, and then takes its course. */
void crash_log_backtraces(void);
/* What the log calls this process. */
void crash_set_title(const char *title);
