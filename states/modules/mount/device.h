/* The many names of one device: paths, links, and tags such as UUID=. */
#pragma once

#include "states/job/job.h"

bool device_is_tag(const char *device);
/* The path of a device that may be given by a tag, as udev's links have it; else the name itself, without quotes. */
const char *device_real_path(struct arena *arena, const char *device);
/* Returns 1 for a tag or a path below /dev that no device has, 0 for any other name, or -1. */
int device_is_absent(struct job *job, struct arena *arena, const char *device, struct err *err);
/* The name that `mount_by` asks for: device, label, uuid, partlabel or partuuid. NULL keeps the name. */
int device_convert(struct job *job, struct arena *arena, const char *device, const char *mount_by, const char **ret,
                   struct err *err);

/* For a mount of a loop device, an attribute of it such as "backing_file"; else NULL. */
const char *device_loop_attribute(struct arena *arena, const struct value *mount, const char *name);

/* The device's entry in swaps_read, or NULL. */
int swap_find(struct job *job, struct arena *arena, const char *device, struct value **ret, struct err *err);
