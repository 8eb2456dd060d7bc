/*
 * one_state CACHEDIR STATE ARGUMENTS: runs one state in one process, for fault injection. ARGUMENTS is JSON. Two calls
 * of getppid enclose the system calls of the state.
 */
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "common/codec/json.h"
#include "states/core/state.h"

int main(int count, char **words)
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct err err = { .arena = arena };
    struct value *arguments;
    if (count != 4 || sodium_init() < 0 || json_decode(arena, words[3], strlen(words[3]), "", &arguments, &err) < 0) {
        fputs("usage: one_state CACHEDIR STATE ARGUMENTS\n", stderr);
        return 2;
    }
    struct value *opts = dict_new(arena);
    dict_set_string(opts, "cachedir", words[1]);
    struct job *job = job_new(arena, opts, NULL);
    struct state_call call = { .name = words[2], .arguments = arguments, .low = arguments };
    (void)getppid();
    struct outcome outcome = state_call(job, arena, &call);
    (void)getppid();
    puts(outcome.comment);
    return outcome.verdict == VERDICT_OK ? 0 : 1;
}
