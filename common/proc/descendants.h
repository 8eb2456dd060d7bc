/* Inside the spawner: how a keeper, a subreaper with every signal blocked, waits for its command and ends it. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* A real-time signal, so that a SIGTERM for every process of ours is left to the job to act on. */
#define STOP_SIGNAL SIGRTMIN

/* Gives the command's exit code, or minus the signal. False if STOP_SIGNAL comes first. */
bool descendants_await(pid_t command, int *ret);

/* Ends the command and every other descendant. Returns the command's status. */
int descendants_end(pid_t command);

/* Whether any is still running. */
bool descendants_remain(void);
