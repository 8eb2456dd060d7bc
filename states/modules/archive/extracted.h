/* archive.extracted, between its arguments and its plan. */
#pragma once

#include "states/core/plan.h"
#include "states/kit/file/ownership.h"
#include "states/modules/archive/unpack.h"

struct extracted_args {
    const char *name;
    const char *archive_format;
    const char *options;
    const char *password;
    const char *if_missing;
    const char *enforce_ownership_on;
    struct value *source;
    struct value *trim_output;
    struct source_checks checks;
    struct optional_bool keep;
    struct owner_args owner;
    bool source_hash_update;
    bool skip_files_list_verify;
    bool force;
    bool overwrite;
    bool clean;
    bool clean_parent;
    bool extract_perms;
    bool enforce_toplevel;
};

struct extraction {
    const struct extracted_args *args;
    struct unpacking unpacking;
    struct archive_listing listing;
    struct ownership ownership;
    struct value *tops;     /* the archive's own paths directly below the target */
    struct value *removals; /* the paths that give way, for `clean`, `clean_parent` or `force` */
    bool holds_target;      /* the archive starts with "./" */
    const char *record;     /* remembers the hash of what was last extracted here */
};

/* Plans to give all that the archive holds its `user` and `group`. Once it is `extracting`, only the step can tell. */
int extraction_plan_ownership(struct plan *plan, const struct extraction *extraction, bool extracting, struct err *err);

/* Also notes that this job wants the archive, so that one which a later state lays over it does not displace it. */
const char *extraction_record_path(struct plan *plan, const struct extraction *extraction);
/* The hash in the record, or NULL. A displaced archive has one that equals no hash. */
const char *extraction_recorded_hash(struct arena *arena, const struct extraction *extraction);
/* The hash that Salt's minion noted for this source, or NULL. */
const char *extraction_hash_of_salt(struct plan *plan, const struct extraction *extraction);
/* `extracted` is false for an archive that was found in place, which leaves nothing to undo. */
int extraction_record_hash(struct host *host, const struct extraction *extraction, bool extracted, struct err *err);
/* Whether the archive is known to have had files, and none of them is left. It stops at the first that it finds. */
bool extraction_is_gone(struct plan *plan, const struct extraction *extraction);
/* Marks the archives whose files this one replaces, so that going back to one of them extracts it again. */
int extraction_displace_others(struct host *host, const struct extraction *extraction, struct err *err);
