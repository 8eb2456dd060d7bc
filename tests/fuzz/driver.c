/* Runs a target on its seeds, and on seeded mutations of them, with any compiler: NAME_fuzz RUNS SEED FOLDER */
#include <stdio.h>
#include <string.h>

#include "common/base/buf.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "tests/fuzz/fuzz.h"

#define MUTATIONS_MAX 4
#define SPAN_MAX 24

static size_t below(unsigned *state, size_t bound)
{
    return bound ? (size_t)rand_r(state) % bound : 0;
}

/* Replaces a span with nothing, a random byte, or a span of another seed. */
static struct value *mutate(struct arena *arena, const struct value *input, const struct value *seeds, unsigned *state)
{
    const struct value *donor = list_at(seeds, below(state, seeds->length));
    size_t start = below(state, input->length + 1);
    size_t removed = below(state, below(state, 2) ? 2 : SPAN_MAX);
    size_t end = start + removed < input->length ? start + removed : input->length;
    size_t from = below(state, donor->length);
    size_t taken = below(state, SPAN_MAX);
    struct buf out = { .arena = arena };
    buf_add(&out, input->text, start);
    if (below(state, 2))
        buf_add_char(&out, (char)below(state, 256));
    else
        buf_add(&out, donor->text + from, from + taken < donor->length ? taken : donor->length - from);
    buf_add(&out, input->text + end, input->length - end);
    return buf_value(&out);
}

/* In a block of its exact size, so that a sanitizer sees a read past its end. */
static void run_target(const struct value *input)
{
    AUTO_FREE uint8_t *exact = malloc(input->length ? input->length : 1);
    if (!exact)
        abort();
    memcpy(exact, input->text, input->length);
    LLVMFuzzerTestOneInput(exact, input->length);
}

static int read_seeds(struct arena *arena, const char *folder, struct value *seeds, struct err *err)
{
    struct value *names;
    if (fs_list_folder(arena, folder, &names, err) < 0)
        return -1;
    LIST_EACH (name, names) {
        struct value *seed;
        if (fs_read_file(arena, path_join(arena, folder, name->text), FS_READ_MAX, &seed, err) < 0)
            return -1;
        list_add(seeds, seed);
    }
    return seeds->length > 0 ? 0 : err_set(err, "%s holds no seed", folder);
}

int main(int argc, char **argv)
{
    AUTO_ARENA struct arena *arena = arena_new();
    struct err err = { .arena = arena, .text = "usage: NAME_fuzz RUNS SEED FOLDER" };
    struct value *seeds = list_new(arena);
    if (argc != 4 || read_seeds(arena, argv[3], seeds, &err) < 0) {
        fprintf(stderr, "%s\n", err.text);
        return 2;
    }
    LIST_EACH (seed, seeds)
        run_target(seed);
    unsigned state = (unsigned)strtoul(argv[2], NULL, 10);
    for (unsigned long runs = strtoul(argv[1], NULL, 10); runs > 0; runs--) {
        AUTO_ARENA struct arena *scratch = arena_scratch(arena);
        const struct value *input = list_at(seeds, below(&state, seeds->length));
        for (size_t left = 1 + below(&state, MUTATIONS_MAX); left > 0; left--)
            input = mutate(scratch, input, seeds, &state);
        run_target(input);
    }
    return 0;
}
