/* ssh.host_keys, which trees send to the mine. */
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/core/function.h"

struct host_keys_args {
    const char *keydir;
    bool private;
    bool certs;
};

static const struct param host_keys_params[] = {
    PARAM(host_keys_args, keydir, P_PATH, .fallback = "/etc/ssh", .doc = "Their folder."),
    PARAM(host_keys_args, private, P_BOOL, .fallback = "true", .doc = "Include the private keys."),
    PARAM(host_keys_args, certs, P_BOOL, .fallback = "true", .doc = "Include the certificates."),
};

/* "rsa", "rsa.pub" or "rsa-cert.pub" for ssh_host_rsa_key and its kin; NULL for a file that is not wanted. */
static const char *key_name(struct arena *arena, const struct host_keys_args *args, const char *file)
{
    const char *type = text_after(file, "ssh_host_");
    const char *end = type ? strstr(type, "_key") : NULL;
    if (!end)
        return NULL;
    const char *suffix = end + strlen("_key");
    bool wanted =
        text_equal(suffix, ".pub") || (args->certs && text_equal(suffix, "-cert.pub")) || (args->private && !*suffix);
    if (!wanted)
        return NULL;
    return arena_printf(arena, "%.*s%s", (int)(end - type), type, suffix);
}

static int host_keys(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct host_keys_args *args = bound;
    struct value *files;
    if (fs_list_folder(call->arena, args->keydir, &files, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    LIST_EACH (file, files) {
        const char *name = key_name(call->arena, args, file->text);
        struct value *text;
        if (!name)
            continue;
        if (fs_read_file(call->arena, path_join(call->arena, args->keydir, file->text), FS_READ_MAX, &text, err) < 0)
            return -1;
        dict_set_string(*ret, name, text_strip(call->arena, text->text));
    }
    return 0;
}

static const struct function host_keys_functions[] = {
    { "ssh.host_keys", host_keys, SIGNATURE(host_keys_args, host_keys_params),
      .doc = "Return this host's SSH keys by type." },
};
REGISTER_FUNCTIONS(host_keys_functions);
