/* Computing each group of grains on demand, and laying the static and custom ones over them. */
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/yaml.h"
#include "common/fs/read.h"
#include "common/text/glob.h"
#include "common/text/regex.h"
#include "states/core/lookup.h"
#include "states/facts/data.h"
#include "states/facts/grains/groups.h"
#include "states/host/policy/disabled.h"
#include "states/job/opts.h"

/* Says which custom grains this host cannot load. As a grain, it reaches the daemon's jobs and the master with the
 * rest. */
#define NOT_LOADED_GRAIN "pinch_grains_not_loaded"

static const struct group {
    grains_group *compute;
    const char *names; /* all that it may set, between spaces */
} groups[] = {
    { grains_os, "os os_family osfullname osrelease osrelease_info osmajorrelease oscodename osfinger lsb_distrib_id "
                 "lsb_distrib_release lsb_distrib_codename lsb_distrib_description" },
    { grains_minion, "id master server_id append_domain saltversion saltversioninfo pinchversion pythonversion cwd "
                     "path systempath shell pid ps" },
    { grains_osarch, "osarch" },
    { grains_kernel, "kernel kernelrelease kernelversion cpuarch nodename localhost" },
    { grains_kernel_parameters, "kernelparams" },
    { grains_init, "init transactional" },
    { grains_systemd, "systemd" },
    { grains_selinux, "selinux" },
    { grains_machine_id, "machine_id" },
    { grains_account, "uid gid username groupname" },
    { grains_locale, "locale_info" },
    { grains_cpu, "num_cpus cpu_model cpu_flags" },
    { grains_memory, "mem_total swap_total" },
    { grains_firmware, "biosversion biosvendor biosreleasedate boardname productname manufacturer uuid serialnumber "
                       "efi efi-secure-boot" },
    { grains_gpus, "num_gpus gpus" },
    { grains_storage, "disks ssds mdadm fibre_channel_host" },
    { grains_lvm, "lvm" },
    { grains_virtual, "virtual virtual_subtype" },
    { grains_host_name, "fqdn host domain" },
    { grains_host_addresses, "fqdn_ip4 fqdn_ip6" },
    { grains_fqdns, "fqdns" },
    { grains_interfaces, "ipv4 ipv6 ip_interfaces ip4_interfaces ip6_interfaces hwaddr_interfaces" },
    { grains_gateways, "ip_gw ip4_gw ip6_gw" },
    { grains_dns, "dns" },
};

/* The files of Salt's that disable_grains can name. All other built-in grains are those of `core`. */
static const struct {
    const char *file;
    const char *names;
} salt_files[] = {
    { "disks", "disks ssds" }, { "extra", "shell efi efi-secure-boot transactional" }, { "lvm", "lvm" },
    { "mdadm", "mdadm" },      { "minion_process", "pid uid gid username groupname" },
};

struct grains_so_far {
    struct value *core;   /* as the host gave them */
    struct value *known;  /* with the static ones laid over them */
    struct value *given;  /* the static ones */
    struct value *sought; /* names that the groups were searched for */
    bool computed[ARRAY_LENGTH(groups)];
};

const char *grains_file_path(const struct job *job, struct arena *arena)
{
    return arena_printf(arena, "%s/grains", dict_text(job->opts, "config_dir", "/etc/salt"));
}

int grains_file_read(const struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    const char *path = grains_file_path(job, arena);
    struct value *content;
    struct value *data = NULL;
    if (fs_read_file(arena, path, FS_READ_MAX, &content, err) < 0) {
        if (err->kind != ERR_MISSING)
            return -1;
        err_clear(err);
    } else if (yaml_decode_stock(arena, content->text, content->length, path, &data, err) < 0) {
        return -1;
    }
    if (value_truthy(data) && !value_is(data, V_DICT))
        return err_set(err, "%s must hold grains as 'name: value', not a %s", path, value_type_name(data));
    *ret = value_is(data, V_DICT) ? data : dict_new(arena);
    return 0;
}

struct grains_file_verdict {
    bool readable;
};

int grains_file_check(struct job *job, struct err *err)
{
    struct grains_file_verdict *verdict = JOB_CACHE(job, struct grains_file_verdict);
    if (verdict->readable)
        return 0;
    struct value *grains;
    if (grains_file_read(job, err->arena, &grains, err) < 0)
        return err_note(err, "The static grains cannot be read");
    verdict->readable = true;
    return 0;
}

/* Each pattern is tried as a glob and as a regular expression. */
static bool is_blocked(struct job *job, const struct value *name)
{
    struct err err = { .arena = job->arena };
    LIST_EACH (pattern, dict_get(job->opts, "grains_blacklist")) {
        const char *text = value_str(job->arena, pattern);
        const char *subject = value_str(job->arena, name);
        if (glob_match(text, subject) || regex_test(text, 0, REGEX_FULLMATCH, subject, &err) > 0)
            return true;
    }
    return false;
}

/* The grains file, then the `grains` setting. */
static struct value *read_given(struct job *job)
{
    struct err err = { .arena = job->arena };
    struct value *given = dict_new(job->arena);
    struct value *from_file = NULL;
    if (!policy_disables("disable_grains", "extra") && grains_file_read(job, job->arena, &from_file, &err) < 0)
        log_warning("Skipping the static grains: %s", err.text);
    DICT_EACH (pair, from_file) {
        if (!is_blocked(job, pair->key))
            dict_put(given, pair->key, pair->value);
    }
    const struct value *configured = dict_get(job->opts, "grains");
    if (configured)
        dict_update(given, value_copy(job->arena, configured));
    return given;
}

static void lay_under_given(struct job *job, struct grains_so_far *state, const struct value *found)
{
    DICT_EACH (pair, found) {
        const struct value *given = dict_lookup(state->given, pair->key);
        /* The `grains` setting replaces, even so. */
        bool merges = opts_flag(job->opts, "grains_deep_merge") && value_is(given, V_DICT) &&
                      pair->value->type == V_DICT && !dict_lookup(dict_get(job->opts, "grains"), pair->key);
        if (is_blocked(job, pair->key) || (given && !merges))
            continue;
        if (merges)
            data_update(pair->value, given, false);
        dict_put(state->known, pair->key, pair->value);
    }
}

static bool is_disabled(struct arena *arena, const char *name)
{
    for (size_t index = 0; index < ARRAY_LENGTH(salt_files); index++) {
        if (list_contains_text(text_words(arena, salt_files[index].names), name))
            return policy_disables("disable_grains", salt_files[index].file);
    }
    return policy_disables("disable_grains", "core");
}

static void compute(struct job *job, struct grains_so_far *state, size_t index)
{
    if (state->computed[index])
        return;
    state->computed[index] = true;
    struct value *found = dict_new(job->arena);
    unsigned failures = probe_failure_count(job);
    groups[index].compute(job, found);
    if (probe_failure_count(job) > failures)
        return;
    dict_update(state->core, found);
    const struct value *names = NULL;
    if (value_truthy(dict_get(job->opts, "disable_grains")))
        names = dict_keys(job->arena, found);
    LIST_EACH (name, names) {
        if (is_disabled(job->arena, name->text))
            dict_delete(found, name);
    }
    lay_under_given(job, state, found);
}

/* A tree's _grains may read any core grain, and rank between those and the static ones. */
static void add_custom(struct job *job, struct grains_so_far *state)
{
    struct err err = { .arena = job->arena };
    struct value *custom;
    for (size_t index = 0; index < ARRAY_LENGTH(groups); index++)
        compute(job, state, index);
    if (python_bridge()->grains(job, state->known, &custom, &err) < 0) {
        log_warning("Skipping the custom grains: %s", err.text);
        dict_set(state->known, NOT_LOADED_GRAIN, list_of_strings(job->arena, err.text, NULL));
        return;
    }
    lay_under_given(job, state, dict_get(custom, "grains"));
    if (value_truthy(dict_get(custom, "lacking")))
        dict_set(state->known, NOT_LOADED_GRAIN, dict_get(custom, "lacking"));
}

static struct grains_so_far *so_far(struct job *job)
{
    struct grains_so_far *state = JOB_CACHE(job, struct grains_so_far);
    if (!state->known) {
        state->core = dict_new(job->arena);
        state->sought = dict_new(job->arena);
        state->given = read_given(job);
        state->known = value_shallow_copy(job->arena, state->given);
        if (python_bridge()->has_grains(job))
            add_custom(job, state);
    }
    return state;
}

static bool group_sets(const struct group *group, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = group->names; length && (at = strstr(at, name)); at += length) {
        if ((at == group->names || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    }
    return false;
}

struct value *core_grain(struct job *job, const char *name)
{
    struct grains_so_far *state = so_far(job);
    if (dict_get(state->sought, name))
        return dict_get(state->core, name);
    for (size_t index = 0; index < ARRAY_LENGTH(groups) && !dict_get(state->core, name); index++) {
        if (group_sets(&groups[index], name))
            compute(job, state, index);
    }
    dict_set_bool(state->sought, name, true);
    return dict_get(state->core, name);
}

struct value *job_grain(struct job *job, const char *name)
{
    if (job->grains)
        return dict_get(job->grains, name);
    struct grains_so_far *state = so_far(job);
    const struct value *known = dict_get(state->known, name);
    if (!known || known->type == V_DICT)
        core_grain(job, name);
    return dict_get(state->known, name);
}

struct value *job_grain_at(struct job *job, struct arena *arena, const struct value *key, const char *delimiter)
{
    const char *text = value_str(arena, value_is(key, V_LIST) && key->length ? key->items[0] : key);
    const char *end = strstr(text, text_is_empty(delimiter) ? ":" : delimiter);
    job_grain(job, end ? arena_copy(arena, text, (size_t)(end - text)) : text);
    return data_lookup(arena, job->grains ? job->grains : so_far(job)->known, key, delimiter);
}

struct value *job_grains(struct job *job)
{
    if (!job->grains) {
        struct grains_so_far *state = so_far(job);
        for (size_t index = 0; index < ARRAY_LENGTH(groups); index++)
            compute(job, state, index);
        /* Their order must not depend on which were read first. */
        struct value *names = dict_keys(job->arena, state->known);
        list_sort(names);
        job->grains = dict_new(job->arena);
        LIST_EACH (name, names)
            dict_put(job->grains, name, dict_lookup(state->known, name));
    }
    return job->grains;
}

int grains_check_complete(struct job *job, struct err *err)
{
    const struct value *reasons = job_grain(job, NOT_LOADED_GRAIN);
    if (list_length(reasons) == 0)
        return 0;
    return err_set(err,
                   "Custom grains that Salt would have cannot load on this host, so templates would use their "
                   "defaults: %s. Mend that or name the file in disable_grains, then run saltutil.refresh_grains",
                   text_join(err->arena, reasons, "; "));
}

void job_grains_forget(struct job *job)
{
    job->grains = NULL;
    *JOB_CACHE(job, struct grains_so_far) = (struct grains_so_far){ 0 };
}

void job_grain_set(struct job *job, struct value *name, struct value *value)
{
    if (!job->grains)
        core_grain(job, value_str(job->arena, name));
    struct value *grains = job->grains ? job->grains : so_far(job)->known;
    if (value)
        dict_put(grains, name, value);
    else
        dict_delete(grains, name);
}
