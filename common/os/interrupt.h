/* Ctrl-C, a hang-up and SIGTERM, for work that must not be left half done. */
#pragma once

#include <signal.h>

sigset_t interrupt_signals(void);

/* Returns the mask to go back to. */
sigset_t interrupts_hold(void);
void interrupts_release(const sigset_t *usual);

/* They take effect when the scope ends. */
#define INTERRUPTS_HELD __attribute__((cleanup(interrupts_release))) const sigset_t usual_signals = interrupts_hold()
