/* The distribution, from os-release. Trees branch on these names, so they are Salt's, oddities included. */
#include <ctype.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/fs/read.h"
#include "common/text/regex.h"
#include "common/text/shell.h"
#include "states/facts/grains/groups.h"

struct naming {
    const char *id;     /* os-release's ID */
    const char *os;     /* NULL for its NAME without "Linux" */
    const char *family; /* also of every distribution that is like it */
};

static const struct naming namings[] = {
    { "debian", NULL, "Debian" },
    { "ubuntu", NULL, "Debian" },
    { "linuxmint", "Mint", "Debian" },
    { "pop", "Pop", "Debian" },
    { "rhel", "RedHat", "RedHat" },
    { "fedora", NULL, "RedHat" },
    { "centos", NULL, "RedHat" },
    { "almalinux", "AlmaLinux", "RedHat" },
    { "cloudlinux", "CloudLinux", "RedHat" },
    { "ol", "OEL", "RedHat" },
    { "scientific", "ScientificLinux", "RedHat" },
    { "amzn", "Amazon", "RedHat" },
    { "alinux", "Alinux", "RedHat" },
    { "altlinux", "ALT", "RedHat" },
    { "photon", NULL, "RedHat" },
    { "openEuler", NULL, "RedHat" },
    { "suse", NULL, "Suse" },
    { "sles", "SUSE", "Suse" },
    { "opensuse", NULL, "Suse" },
    { "arch", NULL, "Arch" },
    { "archarm", "Arch ARM", "Arch" },
    { "gentoo", "Gentoo", "Gentoo" },
    { "alpine", NULL, "Alpine" },
    { "void", "Void", "Void" },
};

static const struct naming *find_naming(const char *id)
{
    for (size_t index = 0; index < ARRAY_LENGTH(namings); index++) {
        if (text_equal(namings[index].id, id))
            return &namings[index];
    }
    return NULL;
}

/* A file of shell assignments. */
static struct value *read_assignments(struct arena *arena, const char *path)
{
    const struct value *lines = probe_lines(arena, path);
    if (!lines)
        return NULL;
    struct value *fields = text_fields(arena, lines, '=');
    struct value *words;
    struct err err = { .arena = arena };
    DICT_EACH (pair, fields) {
        if (shell_split(arena, pair->value->text, &words, &err) == 0)
            dict_put(fields, pair->key, value_string(arena, text_join(arena, words, " ")));
    }
    return fields;
}

/* The first group of the first match, or "". */
static const char *capture(struct arena *arena, const char *pattern, const char *text)
{
    struct err err = { .arena = arena };
    struct regex *regex;
    struct regex_match match;
    if (regex_compile(arena, pattern, 0, &regex, &err) < 0 ||
        regex_find(regex, REGEX_SEARCH, text, strlen(text), &match, &err) <= 0)
        return "";
    return regex_group(arena, &match, 1)->text;
}

static void add_lsb(struct arena *arena, const struct value *release, struct value *grains)
{
    const struct value *lsb = read_assignments(arena, "/etc/lsb-release");
    DICT_EACH (pair, lsb) {
        const char *name = pair->key->text;
        if (text_equal(name, "DISTRIB_ID") || text_equal(name, "DISTRIB_RELEASE") ||
            text_equal(name, "DISTRIB_CODENAME") || text_equal(name, "DISTRIB_DESCRIPTION"))
            dict_set(grains, arena_printf(arena, "lsb_%s", text_lower(arena, name)), pair->value);
    }
    if (dict_get(grains, "lsb_distrib_id") || !release)
        return;
    dict_set_string(grains, "lsb_distrib_id", dict_text(release, "NAME", "Linux"));
    if (dict_get(release, "VERSION_ID"))
        dict_set(grains, "lsb_distrib_release", dict_get(release, "VERSION_ID"));
    dict_set_string(grains, "lsb_distrib_codename",
                    dict_text(release, "VERSION_CODENAME", dict_text(release, "PRETTY_NAME", "Linux")));
}

static void add_names(struct arena *arena, const struct value *release, struct value *grains)
{
    const char *id = dict_text(release, "ID", "linux");
    const char *name = dict_text(release, "NAME", dict_text(grains, "lsb_distrib_id", "Linux"));
    const struct naming *naming = find_naming(id);
    const char *os = text_replace(arena, text_replace(arena, name, " GNU/Linux", ""), " Linux", "");
    if (naming && naming->os)
        os = naming->os;
    const char *cpe = dict_text(release, "CPE_NAME", "");
    if (strstr(cpe, ":suse:") || strstr(cpe, ":opensuse:"))
        os = "SUSE";
    const struct value *likes = text_words(arena, dict_text(release, "ID_LIKE", ""));
    LIST_EACH (like, likes)
        naming = naming ? naming : find_naming(like->text);

    dict_set_string(grains, "os", os);
    dict_set_string(grains, "os_family", naming ? naming->family : os);
    dict_set_string(grains, "osfullname", text_equal(name, "openSUSE Leap") ? "Leap" : name);
}

/* CentOS 7 and 8 keep their minor version, and Debian's testing its name, outside os-release. */
static const char *find_version(struct arena *arena, const struct value *release, struct value *grains)
{
    const char *pretty = dict_text(grains, "lsb_distrib_codename", "");
    if (strstr(pretty, "CentOS Linux 7") || strstr(pretty, "CentOS Linux 8")) {
        dict_remove(grains, "lsb_distrib_release");
        const char *line = probe_file(arena, "/etc/centos-release");
        if (line)
            return capture(arena, "([0-9][0-9.]*)", line);
    }
    const char *version = dict_text(grains, "lsb_distrib_release", dict_text(release, "VERSION_ID", NULL));
    if (!version && text_equal(dict_text(grains, "os_family", NULL), "Debian"))
        version = probe_file(arena, "/etc/debian_version");
    return version ? version : "";
}

static const char *find_codename(struct arena *arena, const struct value *release, struct value *grains)
{
    const char *os = dict_text(grains, "os", "");
    const char *codename = dict_text(grains, "lsb_distrib_codename", "");
    if ((text_equal(os, "Rocky") || text_equal(os, "AlmaLinux")) && strchr(codename, '(')) {
        codename = capture(arena, "\\(([^)]*)", codename);
        dict_set_string(grains, "lsb_distrib_codename", codename);
    }
    if (*codename && !strstr(codename, "Red Hat"))
        return codename;
    codename = dict_text(release, "VERSION_CODENAME", NULL);
    if (codename)
        return codename;
    return capture(arena, "\\((\\D+)\\)", dict_text(release, "VERSION", ""));
}

static void add_version(struct arena *arena, const char *version, struct value *grains)
{
    dict_set_string(grains, "osrelease", version);
    if (!*version)
        return;
    struct value *parts = text_split(arena, version, ".");
    const char *major = parts->items[0]->text;
    int64_t number;
    LIST_EACH (part, parts) {
        if (isdigit((unsigned char)*part->text) && text_to_int(part->text, 10, &number))
            list_set(parts, part_index, value_int(arena, number));
    }
    parts->flavor = FLAVOR_TUPLE;
    dict_set(grains, "osrelease_info", parts);
    if (parts->items[0]->type == V_INT)
        dict_set(grains, "osmajorrelease", parts->items[0]);

    const char *os = dict_text(grains, "os", "");
    bool short_name = text_equal(os, "Debian") || text_equal(os, "Raspbian") || text_equal(os, "AlmaLinux");
    bool whole_version = text_equal(os, "Ubuntu") || text_equal(os, "Pop") || text_equal(os, "NixOS");
    const char *finger_name = short_name ? os : dict_text(grains, "osfullname", "");
    const char *finger_version = whole_version ? version : major;
    dict_set(grains, "osfinger", value_printf(arena, "%s-%s", finger_name, finger_version));
}

void grains_os(struct job *job, struct value *grains)
{
    struct arena *arena = job->arena;
    const struct value *release = read_assignments(arena, "/etc/os-release");
    if (!release)
        release = read_assignments(arena, "/usr/lib/os-release");
    add_lsb(arena, release, grains);
    add_names(arena, release, grains);
    const char *version = find_version(arena, release, grains);
    const char *codename = find_codename(arena, release, grains);

    /* From version 16 on, SUSE's products share one ID and differ in these. */
    const char *product = dict_text(release, "SUSE_SUPPORT_PRODUCT", NULL);
    if (product) {
        version = dict_text(release, "SUSE_SUPPORT_PRODUCT_VERSION", version);
        codename = dict_text(release, "SUSE_PRETTY_NAME", arena_printf(arena, "%s %s", product, version));
        if (text_equal(product, "SUSE Linux Micro"))
            dict_set_string(grains, "osfullname", "SL-Micro");
    }
    dict_set_string(grains, "oscodename", codename);
    add_version(arena, version, grains);
}

/* The architecture of the package dpkg is the one that dpkg would print, and takes no process to learn. */
static const char *debian_architecture(struct job *job)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(job->arena);
    struct err err = { .arena = scratch };
    struct value *status;
    if (fs_read_file(scratch, "/var/lib/dpkg/status", FS_READ_MAX, &status, &err) == 0) {
        const char *label = "\nArchitecture: ";
        const char *package = strstr(status->text, "\nPackage: dpkg\n");
        const char *field = package ? strstr(package, label) : NULL;
        if (field)
            return arena_copy(job->arena, field + strlen(label), strcspn(field + strlen(label), "\n"));
    }
    return probe_run(job, "dpkg --print-architecture");
}

void grains_osarch(struct job *job, struct value *grains)
{
    const char *family = value_text(core_grain(job, "os_family"));
    const char *cpu = value_text(core_grain(job, "cpuarch"));
    const char *architecture = NULL;
    if (text_equal(family, "Debian"))
        architecture = debian_architecture(job);
    else if (text_equal(family, "RedHat") || text_equal(family, "Suse"))
        architecture = probe_run(job, "rpm --eval %{_host_cpu}");
    dict_set_string(grains, "osarch", text_is_empty(architecture) ? cpu : architecture);
}
