/* The handler of fatal signals. */
#include "agent/daemon/crash.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>

#include "common/base/log.h"

#if __has_include(<execinfo.h>)
#include <execinfo.h>
#else
#define backtrace(frames, count) 0
#endif

#define FRAMES_MAX 48
#define STACK_SIZE 131072
/* Unwinding may need a lock that the crashed code holds. */
#define PATIENCE_SECONDS 5

static const char *crashed_title = "daemon";

static void log_crash(int number)
{
    alarm(PATIENCE_SECONDS);
    log_critical("The %s (pid %d) crashed with signal %d (%s). Backtrace, for addr2line:", crashed_title, (int)getpid(),
                 number, strsignal(number));
    void *frames[FRAMES_MAX];
    int count = backtrace(frames, FRAMES_MAX);
    for (int index = 0; index < count; index++) {
        Dl_info place = { .dli_fname = "?" };
        dladdr(frames[index], &place);
        log_critical("  #%d %s +%#tx %s", index, place.dli_fname, (char *)frames[index] - (char *)place.dli_fbase,
                     place.dli_sname ? place.dli_sname : "");
    }
    /* The handler has reset itself, so this ends the process by the original signal. */
    raise(number);
}

void crash_log_backtraces(void)
{
    /* A sanitizer's own report says more. */
#ifndef __SANITIZE_ADDRESS__
    /* The crash may be an overflow of the usual stack. */
    static char own_stack[STACK_SIZE];
    static const int signals[] = { SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGSYS };
    stack_t stack = { .ss_sp = own_stack, .ss_size = sizeof own_stack };
    struct sigaction action = { .sa_handler = log_crash, .sa_flags = SA_ONSTACK | SA_RESETHAND | SA_NODEFER };
    sigaltstack(&stack, NULL);
    for (size_t index = 0; index < ARRAY_LENGTH(signals); index++)
        sigaction(signals[index], &action, NULL);
#else
    (void)log_crash;
#endif
}

void crash_set_title(const char *title)
{
    crashed_title = title;
}
