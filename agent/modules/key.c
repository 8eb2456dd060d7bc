/* key.*: fingerprints, to compare with what salt-key prints. */
#include "agent/session/keys.h"
#include "common/fs/read.h"
#include "states/core/function.h"
#include "states/job/opts.h"

enum {
    OWN_KEY,
    MASTER_KEY
};

struct finger_args {
    const char *hash_type;
};

static const struct param finger_params[] = {
    PARAM(finger_args, hash_type, P_STRING, .doc = "The digest; by default the setting of that name."),
};

static int key_finger(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct finger_args *args = bound;
    const struct value *opts = call->job->opts;
    const char *name = call->function->variant == MASTER_KEY ? KEYS_MASTER_PUBLIC : KEYS_MINION_PUBLIC;
    const char *hash_type = args->hash_type ? args->hash_type : opts_text(opts, "hash_type");
    const char *fingerprint = "";
    struct value *pem;
    if (fs_read_file(call->arena, keys_path(call->arena, opts, name), KEY_FILE_MAX, &pem, err) < 0) {
        if (err->kind != ERR_MISSING)
            return -1;
        err_clear(err);
    } else if (keys_fingerprint(call->arena, pem, hash_type, &fingerprint, err) < 0) {
        return -1;
    }
    *ret = value_string(call->arena, fingerprint);
    return 0;
}

static const struct function key_functions[] = {
    { "key.finger", key_finger, SIGNATURE(finger_args, finger_params), .variant = OWN_KEY,
      .doc = "Return the fingerprint of this minion's key, or nothing before it has one." },
    { "key.finger_master", key_finger, SIGNATURE(finger_args, finger_params), .variant = MASTER_KEY,
      .doc = "Return the fingerprint of the master's pinned key." },
};
REGISTER_FUNCTIONS(key_functions);
