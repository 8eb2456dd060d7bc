/* Processors, memory, firmware and disks, from /proc and /sys. No filesystem is asked, so no mount can hang them. */
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/fs/read.h"
#include "states/facts/grains/groups.h"
#include "states/job/opts.h"

#define SECURE_BOOT_VARIABLE "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"

void grains_cpu(struct job *job, struct value *grains)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(job->arena);
    const struct value *lines = probe_lines(scratch, "/proc/cpuinfo");
    int64_t count = 0;
    LIST_EACH (line, lines)
        count += text_starts_with(line->text, "processor");
    dict_set_int(grains, "num_cpus", count);

    /* Each architecture has its own words. */
    const struct value *fields = text_fields(scratch, lines, ':');
    const char *model = dict_text(fields, "cpu", dict_text(fields, "vendor_id", "Unknown"));
    dict_set_string(grains, "cpu_model", dict_text(fields, "model name", dict_text(fields, "Processor", model)));
    dict_set(grains, "cpu_flags",
             text_words(job->arena, dict_text(fields, "flags", dict_text(fields, "Features", ""))));
}

void grains_memory(struct job *job, struct value *grains)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(job->arena);
    const struct value *fields = text_fields(scratch, probe_lines(scratch, "/proc/meminfo"), ':');
    dict_set_int(grains, "mem_total", strtoll(dict_text(fields, "MemTotal", "0"), NULL, 10) / 1024);
    dict_set_int(grains, "swap_total", strtoll(dict_text(fields, "SwapTotal", "0"), NULL, 10) / 1024);
}

/* Firmware strings may hold any bytes. */
static void add_firmware_text(struct value *grains, const char *name, const char *path)
{
    const char *text = probe_file(grains->arena, path);
    if (!text)
        return;
    struct buf repaired = { .arena = grains->arena };
    utf8_add_repaired(&repaired, text, strlen(text));
    dict_set(grains, name, buf_value(&repaired));
}

/* Boards without DMI, such as a Raspberry Pi. The model is "maker,product" or a product alone. */
static void add_device_tree(struct arena *arena, struct value *grains)
{
    const char *model = probe_file(arena, "/proc/device-tree/model");
    const char *comma = model ? strchr(model, ',') : NULL;
    if (comma)
        dict_set(grains, "manufacturer", value_string_n(arena, model, (size_t)(comma - model)));
    if (model)
        dict_set_string(grains, "productname", comma ? comma + 1 : model);
    add_firmware_text(grains, "serialnumber", "/proc/device-tree/system-id");
    add_firmware_text(grains, "serialnumber", "/proc/device-tree/serial-number");
}

void grains_firmware(struct job *job, struct value *grains)
{
    static const struct {
        const char *grain;
        const char *file;
    } dmi[] = {
        { "biosversion", "bios_version" }, { "biosvendor", "bios_vendor" },      { "biosreleasedate", "bios_date" },
        { "boardname", "board_name" },     { "productname", "product_name" },    { "manufacturer", "sys_vendor" },
        { "uuid", "product_uuid" },        { "serialnumber", "product_serial" },
    };
    add_device_tree(job->arena, grains);
    for (size_t index = 0; index < ARRAY_LENGTH(dmi); index++)
        add_firmware_text(grains, dmi[index].grain, arena_printf(job->arena, "/sys/class/dmi/id/%s", dmi[index].file));
    if (dict_get(grains, "uuid"))
        dict_set_string(grains, "uuid", text_lower(job->arena, dict_text(grains, "uuid", "")));

    const char *secure_boot = probe_file(job->arena, SECURE_BOOT_VARIABLE);
    dict_set_bool(grains, "efi", probe_exists("/sys/firmware/efi/efivars"));
    dict_set_bool(grains, "efi-secure-boot", secure_boot && text_ends_with(secure_boot, "\001"));
}

static const char *gpu_vendor(struct arena *arena, const char *vendor)
{
    static const char *const known[] = { "nvidia", "amd", "ati", "intel", "vmware", "matrox", "aspeed" };
    char *lower = text_lower(arena, vendor);
    for (char *at = lower; (at = strpbrk(at, "[]/,."));)
        *at = ' ';
    const struct value *words = text_words(arena, lower);
    for (size_t index = 0; index < ARRAY_LENGTH(known); index++) {
        if (list_contains_text(words, known[index]))
            return known[index];
    }
    return "unknown";
}

void grains_gpus(struct job *job, struct value *grains)
{
    struct arena *arena = job->arena;
    bool wanted = opts_flag(job->opts, "enable_gpu_grains") && dict_flag(job->opts, "enable_lspci", true);
    const char *listing = wanted ? probe_run(job, "lspci -vmm") : NULL;
    const struct value *devices = listing ? text_split(arena, listing, "\n\n") : NULL;
    const struct value *classes = list_of_strings(arena, "VGA compatible controller", "3D controller",
                                                  "Display controller", "Processing accelerators", NULL);
    struct value *gpus = dict_child_list(grains, "gpus");
    LIST_EACH (device, devices) {
        const struct value *fields = text_fields(arena, text_lines(arena, device->text, device->length), ':');
        if (!list_contains_text(classes, dict_text(fields, "Class", "")))
            continue;
        struct value *gpu = dict_new(arena);
        dict_set_string(gpu, "vendor", gpu_vendor(arena, dict_text(fields, "Vendor", "")));
        dict_set_string(gpu, "model", dict_text(fields, "Device", ""));
        list_add(gpus, gpu);
    }
    dict_set_int(grains, "num_gpus", (int64_t)gpus->length);
}

static void add_arrays(struct arena *arena, struct value *grains)
{
    const struct value *lines = probe_lines(arena, "/proc/mdstat");
    if (!lines)
        return;
    struct value *arrays = dict_child_list(grains, "mdadm");
    LIST_EACH (line, lines) {
        if (text_starts_with(line->text, "md") && strstr(line->text, " : "))
            list_add(arrays, text_words(arena, line->text)->items[0]);
    }
    list_sort(arrays);
}

void grains_storage(struct job *job, struct value *grains)
{
    struct arena *arena = job->arena;
    struct err err = { .arena = arena };
    struct value *disks = dict_child_list(grains, "disks");
    struct value *ssds = dict_child_list(grains, "ssds");
    struct value *names = NULL;
    fs_list_folder(arena, "/sys/block", &names, &err);
    LIST_EACH (name, names) {
        if (probe_exists(arena_printf(arena, "/sys/devices/virtual/block/%s", name->text)))
            continue;
        const char *rotates = probe_file(arena, arena_printf(arena, "/sys/block/%s/queue/rotational", name->text));
        if (rotates)
            list_add(text_equal(rotates, "0") ? ssds : disks, name);
    }
    add_arrays(arena, grains);
    dict_set_bool(grains, "fibre_channel_host", probe_exists("/sys/class/fc_host"));
}

void grains_lvm(struct job *job, struct value *grains)
{
    if (!probe_tool(job->arena, "lvm"))
        return;
    struct value *volumes = dict_child(grains, "lvm");
    const char *listing = probe_run(job, "lvm vgs -o vg_name --noheadings");
    if (text_is_empty(listing))
        return;
    const struct value *words = text_words(job->arena, listing);
    LIST_EACH (group, words)
        dict_child_list(volumes, group->text);
    listing = probe_run(job, "lvm lvs -o vg_name,lv_name --noheadings");
    words = text_words(job->arena, listing ? listing : "");
    for (size_t index = 0; index + 1 < words->length; index += 2)
        list_add(dict_child_list(volumes, words->items[index]->text), words->items[index + 1]);
}
