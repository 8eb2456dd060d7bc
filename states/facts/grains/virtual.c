/* What kind of machine or container this is. */
#include <sys/stat.h>

#include "common/base/text.h"
#include "states/facts/grains/groups.h"

/* A table ends with an empty row. */
struct sign {
    const char *text;
    const char *kind, *subtype; /* NULL leaves that grain as it is */
};

static const struct sign detected[] = {
    { "qemu", "qemu", NULL },
    { "kvm", "kvm", NULL },
    { "oracle", "oracle", NULL },
    { "xen", "xen", NULL },
    { "bochs", "bochs", NULL },
    { "uml", "uml", NULL },
    { "systemd-nspawn", "systemd-nspawn", NULL },
    { "vmware", "VMware", NULL },
    { "microsoft", "VirtualPC", NULL },
    { "amazon", "Nitro", "Amazon EC2" },
    { "lxc", "container", "LXC" },
    { "podman", "container", "Podman" },
    { "docker", "container", "Docker" },
    { 0 },
};

/* For hosts without systemd. */
static const struct sign makers[] = {
    { "VMware", "VMware", NULL },
    { "Microsoft Corporation Virtual Machine", "VirtualPC", NULL },
    { "Parallels", "Parallels", NULL },
    { "Amazon EC2", "Nitro", "Amazon EC2" },
    { "Nutanix AHV", "kvm", "Nutanix AHV" },
    { "QEMU", "kvm", NULL },
    { "Bochs", "kvm", NULL },
    { "SeaBIOS", "kvm", NULL },
    { 0 },
};

static const struct sign products[] = {
    { "VirtualBox", "VirtualBox", NULL },
    { "RHEV Hypervisor", "kvm", "rhev" },
    { "oVirt Node", "kvm", "ovirt" },
    { "Google", "gce", NULL },
    { "BHYVE", "bhyve", NULL },
    { "HVM domU", "xen", "Xen HVM DomU" },
    { 0 },
};

static const struct sign control_groups[] = {
    { ":/lxc/", "container", "LXC" },
    { ":/kubepods/", NULL, "kubernetes" },
    { ":/libpod_parent/", NULL, "libpod" },
    { ":/docker", "container", "Docker" },
    { ":/system.slice/docker", "container", "Docker" },
    { 0 },
};

static void conclude(struct value *grains, const char *kind, const char *subtype)
{
    if (kind)
        dict_set_string(grains, "virtual", kind);
    if (subtype)
        dict_set_string(grains, "virtual_subtype", subtype);
}

static bool look_for(const struct sign *signs, const char *evidence, struct value *grains)
{
    for (const struct sign *sign = signs; evidence && sign->text; sign++) {
        if (strstr(evidence, sign->text)) {
            conclude(grains, sign->kind, sign->subtype);
            return true;
        }
    }
    return false;
}

static const char *firmware(struct job *job, const char *name)
{
    const char *text = value_text(core_grain(job, name));
    return text ? text : "";
}

static void guess_without_systemd(struct job *job, struct value *grains)
{
    if (probe_exists("/run/.containerenv"))
        conclude(grains, "container", "Podman");
    else if (probe_exists("/.dockerenv"))
        conclude(grains, "container", "Docker");
    else
        look_for(makers,
                 arena_printf(job->arena, "%s %s %s", firmware(job, "manufacturer"), firmware(job, "productname"),
                              firmware(job, "biosvendor")),
                 grains);
}

static bool is_chrooted(void)
{
    struct stat ours;
    struct stat init;
    return stat("/", &ours) == 0 && stat("/proc/1/root/.", &init) == 0 &&
           (ours.st_dev != init.st_dev || ours.st_ino != init.st_ino);
}

void grains_virtual(struct job *job, struct value *grains)
{
    struct arena *arena = job->arena;
    conclude(grains, "physical", NULL);
    if (!look_for(detected, probe_run(job, "systemd-detect-virt"), grains))
        guess_without_systemd(job, grains);
    if (is_chrooted())
        conclude(grains, NULL, "chroot");
    if (probe_exists("/proc/vz/veinfo"))
        conclude(grains, probe_exists("/proc/vz/version") ? "openvzhn" : "openvzve", NULL);
    const char *xen = probe_file(arena, "/proc/xen/capabilities");
    if (xen)
        conclude(grains, "xen", strstr(xen, "control_d") ? "Xen Dom0" : "Xen PV DomU");
    look_for(products, firmware(job, "productname"), grains);
    look_for(control_groups, probe_file(arena, "/proc/1/cgroup"), grains);
    const char *environment = probe_file(arena, "/proc/1/environ");
    if (environment && strstr(environment, "container=lxc"))
        conclude(grains, "container", "LXC");
    if (dict_get(grains, "virtual_subtype") && value_is_text(dict_get(grains, "virtual"), "physical"))
        conclude(grains, "virtual", NULL);
}
