/* The steps and arguments that the mount states and functions share. */
#pragma once

#include "states/kit/steps.h"
#include "states/modules/mount/fstab.h"
#include "states/modules/mount/tables.h"

struct mount_args {
    const char *name;
    const char *device;
    const char *fstype;
    const char *dump;
    const char *pass_num;
    const char *config;
    const char *user;
    const char *priority;
    const char *mount_by;
    struct value *opts;
    struct value *match_on;
    struct value *device_name_regex;
    struct value *hidden_opts;
    struct value *invisible_options;
    struct value *invisible_keys;
    struct value *ignored_keys;
    struct value *translations;
    bool mkmnt;
    bool persist;
    bool mount;
    bool not_change;
    bool lazy;
    bool extended;
};

#define MOUNT_TAKING(...) SIGNATURE(mount_args, ((const struct param[]){ __VA_ARGS__ }))
#define MOUNT_POINT_PARAM(name_)                                                                                       \
    PARAM_NAMED(mount_args, name, name_, P_ABS_PATH, .required = true, .doc = "The mount point.")
#define MOUNT_DEVICE_PARAM(name_, required_)                                                                           \
    PARAM_NAMED(mount_args, device, name_, P_STRING, .required = (required_), .doc = "What is mounted.")
#define MOUNT_TYPE_PARAM(name_, required_)                                                                             \
    PARAM_NAMED(mount_args, fstype, name_, P_STRING, .required = (required_), .doc = "The filesystem's type.")
#define MOUNT_OPTIONS_PARAM(name_)                                                                                     \
    PARAM_NAMED(mount_args, opts, name_, P_LIST, .fallback = "defaults", .doc = "The options.")
#define MOUNT_DUMP_PARAM(name_)                                                                                        \
    PARAM_NAMED(mount_args, dump, name_, P_STRING, .fallback = "0", .doc = "The fifth field in fstab.")
#define MOUNT_PASS_PARAM(name_)                                                                                        \
    PARAM_NAMED(mount_args, pass_num, name_, P_STRING, .fallback = "0", .doc = "Its turn for fsck.")
#define MOUNT_CONFIG_PARAM PARAM(mount_args, config, P_ABS_PATH, .fallback = "/etc/fstab", .doc = "The fstab.")
#define MOUNT_MKMNT_PARAM PARAM(mount_args, mkmnt, P_BOOL, .doc = "Create the mount point.")
#define MOUNT_USER_PARAM PARAM(mount_args, user, P_STRING, .doc = "Who runs the mount or umount.")
#define MOUNT_MATCH_PARAM PARAM(mount_args, match_on, P_LIST, .doc = "The fields that find the entry in fstab.")
#define MOUNT_KEEP_PARAM PARAM(mount_args, not_change, P_BOOL, .doc = "Leave an entry that exists as it is.")

/* A mount and an entry of fstab are named by their mount point, a swap area and its entry by the device. */
extern const struct kind mount_kind;
extern const struct kind swap_kind;
extern const struct kind fstab_kind;

/* `after` is a part of the kind's value, or null. */
struct effect *mount_effect(struct arena *arena, const char *point, struct value *after);
struct effect *swap_effect(struct arena *arena, const char *device, bool active);

/* Without a device, fstab gives the rest. */
struct step *plan_mount(struct plan *plan, const struct mount_args *args, bool remount);
/* Unmounts all that lies on each other there. Returns the last step. */
struct step *plan_unmount(struct plan *plan, const struct mount_args *args, const struct mount_point *point);
/* Whether undo could mount it again as it is, with all that it holds. */
bool mount_can_come_back(struct arena *arena, const struct mount_point *point);
bool mount_is_bind(struct arena *arena, const struct mount_args *args);

struct fstab_change {
    struct document *fstab;
    enum fstab_edit edit;
    struct fstab_entry old; /* the entry that was there; without one, its fields are NULL */
};

/* Changes the document only. */
int mount_edit_fstab(struct arena *arena, const struct mount_args *args, struct fstab_change *ret, struct err *err);
