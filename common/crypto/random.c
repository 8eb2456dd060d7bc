/* The Mersenne Twister, seeded and drawn from as in Python, so that a seed gives the numbers that Salt gives. */
#include "common/crypto/random.h"

#include <sodium.h>
#include <string.h>

#include "common/base/repr.h"
#include "common/crypto/digest.h"

/* The Mersenne Twister, MT19937. */
#define WORDS 624
#define MIDDLE 397

struct random {
    uint32_t state[WORDS];
    size_t next;
};

static size_t advance(uint32_t *state, size_t at)
{
    if (at + 1 < WORDS)
        return at + 1;
    state[0] = state[WORDS - 1];
    return 1;
}

static uint32_t folded(uint32_t word)
{
    return word ^ (word >> 30);
}

/* `bytes` is a big-endian number, which goes in as words from its low end. */
static void seed_with(struct arena *arena, struct random *random, const unsigned char *bytes, size_t length)
{
    for (; length > 1 && *bytes == 0; length--)
        bytes++;
    size_t count = (length + 3) / 4;
    uint32_t *key = arena_array(arena, count, sizeof *key);
    uint32_t *state = random->state;
    for (size_t index = 0; index < length; index++)
        key[index / 4] |= (uint32_t)bytes[length - 1 - index] << (8 * (index % 4));

    state[0] = 19650218;
    for (uint32_t index = 1; index < WORDS; index++)
        state[index] = (1812433253U * folded(state[index - 1])) + index;
    size_t at = 1;
    for (size_t round = 0; round < WORDS || round < count; round++, at = advance(state, at))
        state[at] = (state[at] ^ (folded(state[at - 1]) * 1664525U)) + key[round % count] + (uint32_t)(round % count);
    for (size_t round = 1; round < WORDS; round++, at = advance(state, at))
        state[at] = (state[at] ^ (folded(state[at - 1]) * 1566083941U)) - (uint32_t)at;
    state[0] = 0x80000000U;
    random->next = WORDS;
}

int random_new(struct arena *arena, const struct value *seed, struct random **ret, struct err *err)
{
    *ret = NULL;
    if (value_is_none(seed))
        return 0;
    size_t length = sizeof(uint64_t);
    unsigned char *bytes = arena_zero(arena, value_text(seed) ? seed->length + crypto_hash_sha512_BYTES : length);
    if (value_text(seed)) {
        memcpy(bytes, seed->text, seed->length);
        crypto_hash_sha512(bytes + seed->length, bytes, seed->length);
        length = seed->length + crypto_hash_sha512_BYTES;
    } else if (seed->type == V_INT) {
        uint64_t size = seed->integer < 0 ? 0 - (uint64_t)seed->integer : (uint64_t)seed->integer;
        for (size_t index = length; index-- > 0; size >>= 8)
            bytes[index] = size & 0xFF;
    } else {
        return err_set(err, "a seed must be an integer or a string, not %s", value_type_name(seed));
    }
    *ret = ARENA_NEW(arena, struct random);
    seed_with(arena, *ret, bytes, length);
    return 0;
}

static uint32_t next_word(struct random *random)
{
    if (!random)
        return randombytes_random();
    uint32_t *state = random->state;
    if (random->next == WORDS) {
        for (size_t at = 0; at < WORDS; at++) {
            uint32_t joined = (state[at] & 0x80000000U) | (state[(at + 1) % WORDS] & 0x7FFFFFFFU);
            state[at] = state[(at + MIDDLE) % WORDS] ^ (joined >> 1) ^ ((joined & 1) ? 0x9908B0DFU : 0);
        }
        random->next = 0;
    }
    uint32_t word = state[random->next++];
    word ^= word >> 11;
    word ^= (word << 7) & 0x9D2C5680U;
    word ^= (word << 15) & 0xEFC60000U;
    return word ^ (word >> 18);
}

uint64_t random_below(struct random *random, uint64_t bound)
{
    int bits = 64 - __builtin_clzll(bound);
    for (;;) {
        uint64_t number = next_word(random);
        if (bits <= 32)
            number >>= 32 - bits;
        else
            number |= (uint64_t)(next_word(random) >> (64 - bits)) << 32;
        if (number < bound)
            return number;
    }
}

/* Python draws from a shrinking pool when the list is short beside the sample, and otherwise retries repeats. */
static bool draws_from_pool(size_t length, size_t count)
{
    size_t table = count > 5 ? 1 : 0;
    while (table && table < 3 * count)
        table *= 4;
    return length <= 21 + table;
}

static struct value *draw(struct random *random, struct arena *arena, const struct value *list, size_t count)
{
    struct value *sample = list_new(arena);
    struct value *pool = value_shallow_copy(arena, list);
    bool *taken = arena_array(arena, list->length + 1, sizeof *taken);
    bool shrinks = draws_from_pool(list->length, count);
    while (sample->length < count) {
        size_t left = shrinks ? list->length - sample->length : list->length;
        size_t index = (size_t)random_below(random, left);
        if (!taken[index])
            list_add(sample, pool->items[index]);
        if (shrinks)
            list_set(pool, index, pool->items[left - 1]);
        else
            taken[index] = true;
    }
    return sample;
}

int random_sample(struct arena *arena, const struct value *list, int64_t count, const struct value *seed,
                  struct value **ret, struct err *err)
{
    if (count < 0 || count > (int64_t)list_length(list))
        return err_set(err, "Sample larger than population or is negative");
    struct random *random = NULL;
    if (!value_is_none(seed)) {
        const char *text = value_str(arena, seed);
        const char *hash;
        if (digest_bytes(arena, "sha512", text, strlen(text), &hash, err) < 0 ||
            random_new(arena, value_string(arena, hash), &random, err) < 0)
            return -1;
    }
    *ret = draw(random, arena, list, (size_t)count);
    return 0;
}
