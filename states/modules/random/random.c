/* random.*: passwords, and numbers that stay the same for a seed. */
#include "common/crypto/random.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/crypto/password.h"
#include "states/core/function.h"
#include "states/facts/grains/grains.h"

#define RANDOM_TEXT_MAX 1000000

struct text_args {
    int64_t length;
    const char *chars;
    bool lowercase;
    bool uppercase;
    bool digits;
    bool punctuation;
    bool whitespace;
    bool printable;
};

static const struct param text_params[] = {
    PARAM(text_args, length, P_INT, .fallback = "20", .doc = "How many characters."),
    PARAM(text_args, chars, P_STRING, .doc = "Choose from these alone."),
    PARAM(text_args, lowercase, P_BOOL, .fallback = "true", .doc = "Use a to z."),
    PARAM(text_args, uppercase, P_BOOL, .fallback = "true", .doc = "Use A to Z."),
    PARAM(text_args, digits, P_BOOL, .fallback = "true", .doc = "Use 0 to 9."),
    PARAM(text_args, punctuation, P_BOOL, .fallback = "true", .doc = "Use ASCII's punctuation."),
    PARAM(text_args, whitespace, P_BOOL, .doc = "Use spaces, tabs and line ends."),
    PARAM(text_args, printable, P_BOOL, .doc = "Use all of those."),
};

static const char *alphabet_of(struct arena *arena, const struct text_args *args)
{
    bool all = args->printable;
    if (!all && !text_is_empty(args->chars))
        return args->chars;
    struct buf alphabet = { .arena = arena };
    if (all || args->lowercase)
        buf_add_text(&alphabet, "abcdefghijklmnopqrstuvwxyz");
    if (all || args->uppercase)
        buf_add_text(&alphabet, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (all || args->digits)
        buf_add_text(&alphabet, "0123456789");
    if (all || args->punctuation)
        buf_add_text(&alphabet, "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~");
    if (all || args->whitespace)
        buf_add_text(&alphabet, TEXT_WHITESPACE);
    return buf_text(&alphabet);
}

static int random_get_str(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct text_args *args = bound;
    const char *alphabet = alphabet_of(call->arena, args);
    size_t length = strlen(alphabet);
    size_t count = 0;
    uint32_t *characters = arena_array(call->arena, length + 1, sizeof *characters);
    for (size_t at = 0; at < length; count++)
        characters[count] = utf8_next(alphabet, length, &at);
    if (!count)
        return err_set_kind(err, ERR_USAGE, "there are no characters to choose from");
    if (args->length > RANDOM_TEXT_MAX)
        return err_set_kind(err, ERR_USAGE, "the length is above %d", RANDOM_TEXT_MAX);
    struct buf out = { .arena = call->arena };
    for (int64_t index = 0; index < args->length; index++)
        utf8_add(&out, characters[random_below(NULL, count)]);
    *ret = buf_value(&out);
    return 0;
}

struct shadow_args {
    const char *crypt_salt;
    const char *password;
    const char *algorithm;
};

static const struct param shadow_params[] = {
    PARAM(shadow_args, crypt_salt, P_STRING, .doc = "In place of a random one."),
    PARAM(shadow_args, password, P_STRING, .doc = "In place of a random one."),
    PARAM(shadow_args, algorithm, P_STRING, .fallback = "sha512", .doc = "Or sha256, md5, blowfish, yescrypt, crypt."),
};

static int random_shadow_hash(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct shadow_args *args = bound;
    struct value *password = value_string_or_null(call->arena, args->password);
    const char *hash;
    if ((!args->password && random_get_str(call, &(struct text_args){ 20, .printable = true }, &password, err) < 0) ||
        password_hash(call->arena, password->text, args->algorithm, args->crypt_salt, &hash, err) < 0)
        return -1;
    *ret = value_string(call->arena, hash);
    return 0;
}

struct number_args {
    int64_t start;
    int64_t end;
    struct value *seed;
};

static const struct param rand_int_params[] = {
    PARAM(number_args, start, P_INT, .fallback = "1", .doc = "The least."),
    PARAM(number_args, end, P_INT, .fallback = "10", .doc = "The most."),
    PARAM(number_args, seed, P_ANY, .doc = "The same seed gives the same number."),
};

static int random_rand_int(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct number_args *args = bound;
    int64_t span;
    if (args->end < args->start || __builtin_sub_overflow(args->end, args->start, &span))
        return err_set_kind(err, ERR_USAGE, "cannot choose from %lld to %lld", (long long)args->start,
                            (long long)args->end);
    struct random *random;
    if (random_new(call->arena, args->seed, &random, err) < 0)
        return -1;
    *ret = value_int(call->arena, args->start + (int64_t)random_below(random, (uint64_t)span + 1));
    return 0;
}

static const struct param seed_params[] = {
    PARAM_NAMED(number_args, end, "range", P_INT, .fallback = "10", .doc = "The number is below this."),
    PARAM_NAMED(number_args, seed, "hash", P_ANY, .doc = "The seed, in place of the minion's id."),
};

static int random_seed(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct number_args *args = bound;
    struct value *seed = value_is_none(args->seed) ? job_grain(call->job, "id") : args->seed;
    if (args->end <= 0)
        return err_set_kind(err, ERR_USAGE, "the range must be above 0");
    return random_rand_int(call, &(struct number_args){ 0, args->end - 1, seed }, ret, err);
}

struct sample_args {
    struct value *value;
    struct value *seed;
    struct optional_int size;
};

static const struct param sample_params[] = {
    PARAM(sample_args, value, P_LIST, .required = true, .doc = "The list."),
    PARAM(sample_args, size, P_OPTIONAL_INT, .required = true, .doc = "How many items."),
    PARAM(sample_args, seed, P_ANY, .doc = "The same seed gives the same items."),
};

static const struct param shuffle_params[] = {
    PARAM(sample_args, value, P_LIST, .required = true, .doc = "The list."),
    PARAM(sample_args, seed, P_ANY, .doc = "The same seed gives the same order."),
};

static int random_choose(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct sample_args *args = bound;
    int64_t size = args->size.set ? args->size.value : (int64_t)args->value->length;
    return random_sample(call->arena, args->value, size, args->seed, ret, err);
}

static const struct function random_functions[] = {
    { "random.get_str", random_get_str, SIGNATURE(text_args, text_params), .doc = "Return a random password." },
    { "random.shadow_hash", random_shadow_hash, SIGNATURE(shadow_args, shadow_params),
      .doc = "Return a password's hash for /etc/shadow." },
    { "random.rand_int", random_rand_int, SIGNATURE(number_args, rand_int_params), .doc = "Return a random integer." },
    { "random.seed", random_seed, SIGNATURE(number_args, seed_params),
      .doc = "Return a number that differs between minions and stays the same on each." },
    { "random.sample", random_choose, SIGNATURE(sample_args, sample_params), .doc = "Return some items of a list." },
    { "random.shuffle", random_choose, SIGNATURE(sample_args, shuffle_params),
      .doc = "Return a list in random order." },
};
REGISTER_FUNCTIONS(random_functions);

static const struct module random_modules[] = {
    { "random", .files = { { .name = "mod_random" } } },
};
REGISTER_MODULES(random_modules);
