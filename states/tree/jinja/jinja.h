/* Jinja as Salt configures it. Rendering goes through states/render; this is for reading a template without running it.
 */
#pragma once

#include "states/job/job.h"

/*
 * Gives a list of dicts, one for each thing that the template uses, in the order of the text:
 *   kind   "filter", "test", "function" (of salt['x.y']) or "import" (also include and extends)
 *   name   null when the template computes it
 *   line
 *   known  for a named filter or test: whether pinch has it
 * A syntax error fails with the same report as a render. `is_sls` chooses between jinja_sls_env and jinja_env.
 */
int jinja_survey(struct job *job, struct arena *arena, const char *name, const struct value *text, bool is_sls,
                 struct value **ret, struct err *err);

/*
 * For a caller that renders templates that nobody wrote, as a fuzzer does: lowers the caps on steps and on the bytes of
 * one string, and takes away `salt` and the filters that look at the host or the network.
 */
void jinja_confine(struct job *job, uint64_t steps, size_t size);
