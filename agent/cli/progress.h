/* A line on the terminal that shows how far a state run is. */
#pragma once

#include "states/job/job.h"

/* If standard error is a terminal, keeps one line there that names the state at work. */
void progress_enable(struct job *job);

/* Takes that line away. */
void progress_clear(struct job *job);
