/* What systemd's unit files and links say, read from the disk. `unit` always has its suffix. */
#pragma once

#include "common/base/value.h"

/* Where systemctl makes its links. Those of `runtime` last until the next boot. */
const char *unit_link_folder(bool runtime);

/* Whether it is a template, such as getty@.service, and no instance of one. */
bool unit_is_template(const char *unit);
/* The file that defines the unit or its template, or NULL. A mask is passed over. */
const char *unit_file_path(struct arena *arena, const char *unit);
/* The unit itself where the name is an alias, as sshd.service is of ssh.service. */
const char *unit_real_name(struct arena *arena, const char *unit);
/* A link to /dev/null, or an empty file. */
bool unit_file_is_mask(const char *path);

/* Whether a file of a unit with these names may have changed since systemd last read them all. */
bool unit_has_unread_files(struct arena *arena, const struct value *names);

/* The unit, and all that `Also=` has systemctl enable and disable with it. */
struct value *unit_with_companions(struct arena *arena, const char *unit);
/* The paths of the links that enabling makes for this one unit. */
struct value *unit_install_links(struct arena *arena, const char *unit);
/* Adds the links that disabling would remove to a dict of paths to targets. The unit's file need not exist. */
void unit_add_present_links(struct value *links, const char *unit, bool runtime);
/* Whether any link, also one of a package or a generator, has another unit start it. */
bool unit_is_pulled_in(struct arena *arena, const char *unit);
/* The same for a package's links alone, which `systemctl is-enabled` overlooks. */
bool unit_is_pulled_in_by_package(struct arena *arena, const char *unit);
