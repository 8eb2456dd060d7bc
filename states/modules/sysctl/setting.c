/* Reading, changing and restoring the settings of the running kernel. */
#include "states/modules/sysctl/setting.h"

#include "common/base/text.h"
#include "common/fs/read.h"
#include "states/job/real_host.h"
#include "states/kit/tool.h"

#define LIST_NUMBER_MAX 65535

/* In a dotted name a slash stands for a dot, as in conf.eth0/100.forwarding. */
static const char *swap_separators(struct arena *arena, const char *name)
{
    char *swapped = arena_strdup(arena, name);
    for (char *at = swapped; *at; at++) {
        if (*at == '.')
            *at = '/';
        else if (*at == '/')
            *at = '.';
    }
    return swapped;
}

const char *sysctl_dotted_name(struct arena *arena, const char *name)
{
    /* The first separator says which form it is. */
    if (name[strcspn(name, "./")] != '/')
        return name;
    return swap_separators(arena, name + strspn(name, "/"));
}

static const char *setting_path(struct arena *arena, const char *name)
{
    return text_concat(arena, "/proc/sys/", swap_separators(arena, sysctl_dotted_name(arena, name)), NULL);
}

int sysctl_read(struct job *job, struct arena *arena, const char *name, const char **ret, struct err *err)
{
    const char *path = setting_path(arena, name);
    struct value *text;
    *ret = NULL;
    if (strstr(path, ".."))
        return 0;
    if (job->real_host->read_proc(job, arena, path, &text, err) == 0) {
        *ret = text_strip(arena, text->text);
        return 0;
    }
    if (err->kind != ERR_MISSING)
        return -1;
    err_clear(err);
    return 0;
}

/* The kernel prints in decimal what may have been written as 0x10. */
static struct value *comparable_words(struct arena *arena, const char *value)
{
    struct value *words = text_words(arena, value);
    LIST_EACH (word, words) {
        int64_t number;
        if (text_to_int(word->text, 0, &number))
            list_set(words, word_index, value_int(arena, number));
    }
    return words;
}

bool sysctl_same_value(struct arena *arena, const char *a, const char *b)
{
    return value_equal(comparable_words(arena, a), comparable_words(arena, b));
}

/* One byte for each number of a list such as "80,8000-8010"; NULL for other text. */
static const char *listed_numbers(struct arena *arena, const char *list)
{
    char *members = arena_zero(arena, LIST_NUMBER_MAX + 1);
    const struct value *ranges = text_split(arena, list, ",");
    LIST_EACH (range, ranges) {
        const struct value *ends = text_split(arena, text_strip(arena, range->text), "-");
        int64_t first;
        int64_t last;
        if (!text_to_int(ends->items[0]->text, 0, &first) ||
            !text_to_int(ends->items[ends->length - 1]->text, 0, &last) || first > last || last > LIST_NUMBER_MAX)
            return NULL;
        memset(members + first, 1, (size_t)(last - first + 1));
    }
    return members;
}

bool sysctl_is_in_force(struct arena *arena, const char *name, const char *current, const char *wanted)
{
    /* The kernel sorts this list, and joins neighbours into ranges. */
    if (text_ends_with(name, "ip_local_reserved_ports")) {
        const char *reserved = listed_numbers(arena, current);
        const char *asked = listed_numbers(arena, wanted);
        if (reserved && asked)
            return memcmp(reserved, asked, LIST_NUMBER_MAX + 1) == 0;
    }
    struct value *shown = comparable_words(arena, current);
    const struct value *given = comparable_words(arena, wanted);
    /* Of a row of numbers, such as kernel.printk, fewer may be given. The rest then stay. */
    while (given->length > 0 && shown->length > given->length && strchr(current, '\t'))
        list_remove(shown, shown->length - 1);
    return value_equal(shown, given);
}

/* Writing one of a pair sets the other to 0, and only writing the other brings that back. */
static const char *counterpart(const char *name)
{
    static const char *const pairs[][2] = {
        { "vm.dirty_bytes", "vm.dirty_ratio" },
        { "vm.dirty_background_bytes", "vm.dirty_background_ratio" },
        { "vm.overcommit_kbytes", "vm.overcommit_ratio" },
    };
    for (size_t index = 0; index < ARRAY_LENGTH(pairs); index++) {
        for (size_t side = 0; side < 2; side++) {
            if (text_equal(name, pairs[index][side]))
                return pairs[index][1 - side];
        }
    }
    return NULL;
}

/* The settings that writing this one overwrites, each with the value that writing `current` would give it. */
static struct value *dependants(struct arena *arena, const char *name, const char *current)
{
    struct value *found = dict_new(arena);
    if (counterpart(name))
        dict_set_string(found, counterpart(name), "0");
    bool is_ipv4 = text_equal(name, "net.ipv4.ip_forward") || text_equal(name, "net.ipv4.conf.all.forwarding");
    if (!is_ipv4 && !text_equal(name, "net.ipv6.conf.all.forwarding"))
        return found;
    if (is_ipv4)
        dict_set_string(found, "net.ipv4.conf.all.accept_redirects", text_equal(current, "0") ? "1" : "0");
    const char *group = is_ipv4 ? "net.ipv4.conf" : "net.ipv6.conf";
    struct value *interfaces;
    if (fs_list_folder(arena, setting_path(arena, group), &interfaces, &(struct err){ .arena = arena }) < 0)
        return found;
    LIST_EACH (interface, interfaces) {
        const char *own = arena_printf(arena, "%s.%s.forwarding", group, swap_separators(arena, interface->text));
        dict_set_string(found, own, current);
    }
    return found;
}

/* Those of them that have another value, which undo must write too; or NULL. */
static struct value *overwritten_settings(struct plan *plan, const char *name, const char *current)
{
    const struct value *candidates = dependants(plan->arena, name, current);
    struct value *overwritten = dict_new(plan->arena);
    DICT_EACH (candidate, candidates) {
        const char *value;
        struct err gone = { .arena = plan->arena };
        if (sysctl_read(plan->job, plan->arena, candidate->key->text, &value, &gone) == 0 && value &&
            !value_is_text(candidate->value, value))
            dict_set_string(overwritten, candidate->key->text, value);
    }
    return overwritten->length > 0 ? overwritten : NULL;
}

/* The kernel keeps these until the next boot. */
static bool is_final(struct arena *arena, const char *name, const char *value)
{
    const struct value *final = WORDS(arena, "kernel.modules_disabled=1", "kernel.kexec_load_disabled=1",
                                      "kernel.unprivileged_bpf_disabled=1", "kernel.yama.ptrace_scope=3");
    return list_contains_text(final, text_concat(arena, name, "=", value, NULL));
}

static int assign_step(struct host *host, struct step *step, struct err *err)
{
    const char *name = step->effects.first->thing.name;
    const char *value = step->data;
    /* The kernel ignores a write of nothing, and takes a lone line end for the empty value. */
    const char *setting = text_concat(host->arena, name, "=", *value ? value : "\n", NULL);
    struct proc_spec spec = { .argv = WORDS(host->arena, "sysctl", "-w", "--", setting), .fixed_locale = true };
    struct proc_result result;
    if (host_run(host, &spec, &result, err) < 0)
        return err_note(err, "Failed to set %s to %s", name, value);
    /* Some versions exit with 0 after "permission denied on key". */
    if (result.status != 0 || result.err->length > 0)
        return err_set(err, "Failed to set %s to %s: sysctl -w failed: %s", name, value,
                       tool_complaint(host->arena, &result));
    return 0;
}

struct step *plan_sysctl(struct plan *plan, const char *name, const char *current, const char *value)
{
    struct arena *arena = plan->arena;
    name = sysctl_dotted_name(arena, name);
    struct value *before = current ? value_string(arena, current) : NULL;
    struct effect *effect = effect_new(arena, &sysctl_kind, name, before, value_string(arena, value));
    effect->is_irreversible = is_final(arena, name, value);
    struct value *overwritten = current ? overwritten_settings(plan, name, current) : NULL;
    if (overwritten) {
        effect->thing.where = dict_new(arena);
        dict_set(effect->thing.where, "overwrites", overwritten);
    }
    return plan_step(plan, effect_writes(effect, setting_path(arena, name)), assign_step, value);
}

static int read_thing(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                      struct err *err)
{
    const char *value;
    if (sysctl_read(job, arena, thing->name, &value, err) < 0)
        return -1;
    *ret = value_string_or_null(arena, value);
    return 0;
}

static int restore_thing(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    const char *name = restoration->thing.name;
    const char *earlier = value_text(restoration->earlier);
    const struct value *overwritten = dict_get(restoration->thing.where, "overwrites");
    if (!earlier)
        return err_set(err, "the kernel did not have %s before", name);
    if (!counterpart(name) || !overwritten)
        plan_sysctl(plan, name, value_text(restoration->now), earlier);
    DICT_EACH (other, overwritten) {
        const char *value;
        if (sysctl_read(plan->job, plan->arena, other->key->text, &value, err) < 0)
            return -1;
        /* An interface may be gone. */
        if (value)
            plan_sysctl(plan, other->key->text, value, other->value->text);
    }
    return 0;
}

const struct kind sysctl_kind = {
    .name = "sysctl",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_thing,
    .restore = restore_thing,
};
REGISTER_KIND(sysctl_kind);
