/* Holding back the signals that ask a process to end. */
#include "common/os/interrupt.h"

#include <stddef.h>

sigset_t interrupt_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

sigset_t interrupts_hold(void)
{
    sigset_t held = interrupt_signals();
    sigset_t usual;
    pthread_sigmask(SIG_BLOCK, &held, &usual);
    return usual;
}

void interrupts_release(const sigset_t *usual)
{
    pthread_sigmask(SIG_SETMASK, usual, NULL);
}
