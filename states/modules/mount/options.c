/* Comparing mount options with each other, and with those that the kernel shows. */
#include "states/modules/mount/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/sysinfo.h>

#include "common/base/text.h"
#include "states/facts/accounts.h"
#include "states/kit/tool.h"
#include "states/modules/mount/tables.h"

/* The kernel always shows these flags when they are set. */
static const struct flag {
    const char *set, *unset;
} flags[] = {
    { "ro", "rw" },      { "noexec", "exec" },           { "nosuid", "suid" },
    { "nodev", "dev" },  { "noatime", "atime" },         { "nodiratime", "diratime" },
    { "sync", "async" }, { "nosymfollow", "symfollow" }, { "lazytime", "nolazytime" },
};

static const struct flag *find_flag(const char *option)
{
    for (size_t index = 0; index < ARRAY_LENGTH(flags); index++) {
        if (text_equal(option, flags[index].set) || text_equal(option, flags[index].unset))
            return &flags[index];
    }
    return NULL;
}

bool mount_option_is_default(const char *option)
{
    const struct flag *flag = find_flag(option);
    return text_equal(option, "relatime") || (flag && text_equal(option, flag->unset));
}

static bool is_one_of(const char *word, const char *words)
{
    return mount_word_is_one_of(word, strlen(word), words);
}

static const char *key_of(struct arena *arena, const char *option)
{
    return arena_copy(arena, option, strcspn(option, "="));
}

struct value *mount_options_in_effect(struct arena *arena, const struct value *options)
{
    struct value *by_key = dict_new(arena);
    LIST_EACH (option, options) {
        const struct flag *flag = find_flag(option->text);
        dict_set(by_key, flag ? flag->set : key_of(arena, option->text), option);
        if (is_one_of(option->text, "user users"))
            dict_set_string(by_key, "noexec", "noexec");
        if (is_one_of(option->text, "user users owner group")) {
            dict_set_string(by_key, "nosuid", "nosuid");
            dict_set_string(by_key, "nodev", "nodev");
        }
    }
    struct value *in_effect = list_new(arena);
    DICT_EACH (pair, by_key)
        list_add(in_effect, pair->value);
    list_sort(in_effect);
    return in_effect;
}

bool mount_options_equal(struct arena *arena, const char *a, const char *b)
{
    struct value *left = text_split(arena, a, ",");
    struct value *right = text_split(arena, b, ",");
    if (!value_equal(mount_options_in_effect(arena, left), mount_options_in_effect(arena, right)))
        return false;
    list_sort(left);
    list_sort(right);
    return value_equal(left, right);
}

const char *mount_option_value(const struct value *options, const char *key)
{
    const char *value = NULL;
    LIST_EACH (option, options) {
        const char *rest = text_after(option->text, key);
        if (rest && *rest == '=')
            value = rest + 1;
    }
    return value;
}

static bool is_invisible(const char *option)
{
    static const char invisible[] =
        "_netdev actimeo auto backup-volfile-servers bg bind comment cred credentials defaults delay_connect "
        "direct-io-mode fg group guest intr loop loud noauto nobootwait nofail nointr nonempty nouser offset owner "
        "pass "
        "password port private rbind reconnect remount retry rprivate rshared rslave runbindable secret secretfile "
        "shared silent sizelimit slave transform_symlinks unbindable user users";
    return strncasecmp(option, "x-", 2) == 0 || mount_word_is_one_of(option, strcspn(option, "="), invisible);
}

/* A number with one of the kernel's suffixes, or as a share of the memory. */
static uint64_t amount(uint64_t number, const char *unit)
{
    static const char units[] = "kmgtp";
    struct sysinfo memory;
    if (*unit == '%' && sysinfo(&memory) == 0)
        return (uint64_t)memory.totalram * memory.mem_unit * number / 100;
    const char *scale = *unit ? strchr(units, tolower((unsigned char)*unit)) : NULL;
    return scale ? number << 10 * (scale - units + 1) : number;
}

/* The kernel prints sizes in whole pages, modes without a leading zero, owners as numbers, and hidepid as a word. */
static const char *comparable_value(struct arena *arena, const char *key, const char *value)
{
    static const char *const hidepid[] = { "off", "noaccess", "invisible", "3", "ptraceable" };
    if (text_equal(key, "uid") && user_info(arena, value))
        return arena_printf(arena, "%" PRId64, dict_int(user_info(arena, value), "uid", 0));
    if (text_equal(key, "gid"))
        return arena_printf(arena, "%" PRId64, group_number(value));
    if (text_equal(key, "subvol"))
        return value + strspn(value, "/");
    if (!isdigit((unsigned char)*value))
        return text_replace(arena, value, "\"", "");
    char *unit;
    uint64_t number = strtoull(value, &unit, 10);
    if (strlen(unit) > 1)
        return value;
    if (text_equal(key, "hidepid") && number < ARRAY_LENGTH(hidepid))
        return hidepid[number];
    number = amount(number, unit);
    if (text_equal(key, "size")) {
        uint64_t page = (uint64_t)getpagesize();
        number = (number + page - 1) / page;
    }
    return arena_printf(arena, "%" PRIu64, number);
}

static const char *as_kernel_names(struct arena *arena, const char *option)
{
    if (is_one_of(option, "tcp udp rdma"))
        return arena_printf(arena, "proto=%s", option);
    return text_replace(arena, option, "nfsvers=", "vers=");
}

static enum option_status status_of_word(struct arena *arena, const struct value *mount, const struct value *shown,
                                         const char *option)
{
    const struct flag *flag = find_flag(option);
    if (flag) {
        /* A bind mount can be read-only where its filesystem is not. */
        bool is_set = list_contains_text(text_equal(flag->set, "ro") ? dict_get(mount, "opts") : shown, flag->set);
        return is_set == text_equal(option, flag->set) ? OPTION_IN_FORCE : OPTION_CONTRADICTED;
    }
    if (list_contains_text(shown, option) || mount_option_value(shown, option))
        return OPTION_IN_FORCE;
    if (text_equal(option, "strictatime") && !list_contains_text(shown, "relatime") &&
        !list_contains_text(shown, "noatime"))
        return OPTION_IN_FORCE;
    const char *negated = text_after(option, "no");
    if (list_contains_text(shown, negated ? negated : text_concat(arena, "no", option, NULL)))
        return OPTION_NOT_SHOWN;
    return is_one_of(option, "acl user_xattr nodiscard") ? OPTION_IN_FORCE : OPTION_NOT_SHOWN;
}

enum option_status mount_option_status(struct arena *arena, const struct value *mount, const char *option)
{
    if (is_invisible(option))
        return OPTION_INVISIBLE;
    struct value *shown = value_shallow_copy(arena, dict_get(mount, "opts"));
    list_extend(shown, dict_get(mount, "superopts"));
    option = as_kernel_names(arena, option);
    const char *key = key_of(arena, option);
    if (text_equal(key, option))
        return status_of_word(arena, mount, shown, option);

    const char *wanted = comparable_value(arena, key, option + strlen(key) + 1);
    const char *actual = mount_option_value(shown, key);
    if (!actual) {
        const char *plain = text_concat(arena, key, "=", wanted, NULL);
        bool is_default = is_one_of(plain, "uid=0 gid=0 mode=1777 hidepid=off") || text_equal(option, "size=50%");
        return is_default ? OPTION_IN_FORCE : OPTION_NOT_SHOWN;
    }
    actual = comparable_value(arena, key, actual);
    /* Version 4 is met by 4.2, and zstd by zstd:3. */
    const char *rest = text_after(actual, wanted);
    if (rest && (!*rest || strchr(".:", *rest)))
        return OPTION_IN_FORCE;
    /* A server may lower the first two, and a word may be the kernel's name for a number. */
    if (is_one_of(key, "rsize wsize") || !isdigit((unsigned char)*actual) != !isdigit((unsigned char)*wanted))
        return OPTION_NOT_SHOWN;
    return OPTION_CONTRADICTED;
}
