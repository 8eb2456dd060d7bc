/* The keys that sign apt's repositories. */
#include <inttypes.h>

#include "common/base/text.h"
#include "common/codec/base64.h"
#include "common/fs/path.h"
#include "states/host/write.h"
#include "states/kit/source/source.h"
#include "states/kit/tool.h"
#include "states/modules/pkg/repo/repo.h"

#define ARMOUR_START "-----BEGIN PGP PUBLIC KEY BLOCK-----"
/* Set in the first byte of every OpenPGP packet. */
#define PACKET_BIT 0x80

#define APT_KEYRING "/etc/apt/trusted.gpg"
#define APT_KEYRING_FOLDER "/etc/apt/trusted.gpg.d"

/* A keyring that apt-key or gpg changes, by its path. */
static const struct kind keyring_kind = { .name = "pkgrepo_keyring", .inverse = INVERSE_NONE };
REGISTER_KIND(keyring_kind);

static struct effect *keyring_effect(struct arena *arena, const char *path)
{
    return effect_writes(effect_new(arena, &keyring_kind, path, NULL, NULL), path);
}

struct key_work {
    const struct repo_args *args;
    const char *keyring;
};

static int dearmour(struct arena *arena, const struct value *armoured, struct value **ret, struct err *err)
{
    struct buf packets = { .arena = arena };
    struct buf encoded = { .arena = arena };
    bool inside = false;
    const struct value *lines = text_lines(arena, armoured->text, armoured->length);
    LIST_EACH (line, lines) {
        const char *text = text_strip(arena, line->text);
        if (strstr(text, "-----")) {
            if (!base64_decode(&packets, buf_text(&encoded), encoded.length))
                return err_set(err, "The key's armour is damaged");
            encoded = (struct buf){ .arena = arena };
            inside = strstr(text, ARMOUR_START) != NULL;
        } else if (inside && *text != '=' && !strchr(text, ':')) {
            /* Neither the checksum nor a header. */
            buf_add_text(&encoded, text);
        }
    }
    *ret = buf_value(&packets);
    if (packets.length == 0)
        return err_set(err, "The key's armour is damaged");
    return 0;
}

static int read_key(struct plan *plan, const struct repo_args *args, struct value **ret, struct err *err)
{
    const char *saltenv = args->saltenv ? args->saltenv : plan_saltenv(plan);
    struct source_file file;
    if (!args->key_url)
        *ret = value_string(plan->arena, args->key_text);
    else if (source_fetch_plain(plan->job, plan->arena, args->key_url, saltenv, &file, err) < 0 ||
             source_text(plan->job, plan->arena, &file, NULL, NULL, ret, err) < 0)
        return -1;
    if (!strstr((*ret)->text, ARMOUR_START) && !(*(*ret)->text & PACKET_BIT))
        return err_set(err, "%s holds no OpenPGP key", args->key_url ? "key_url" : "key_text");
    return 0;
}

static int add_key_step(struct host *host, struct step *step, struct err *err)
{
    const struct key_work *work = step->data;
    struct value *key;
    if (read_key(step->plan, work->args, &key, err) < 0)
        return err_note(err, "Failed to configure repo '%s'", work->args->name);
    if (!work->keyring) {
        struct proc_spec spec = { .argv = WORDS(host->arena, "apt-key", "add", "-"), .input = key };
        return host_run_checked(host, &spec, NULL, err);
    }
    /* apt tells an armoured keyring by its suffix. */
    if (strstr(key->text, ARMOUR_START) && !text_ends_with(work->keyring, ".asc") &&
        dearmour(host->arena, key, &key, err) < 0)
        return -1;
    struct fs_content content = fs_content_bytes(key->text, key->length);
    return host_write_content(host, work->keyring, FS_FOLLOW, &content,
                              &(struct fs_attributes){ .has_mode = true, .mode = 0644 }, err);
}

static int make_readable_step(struct host *host, struct step *step, struct err *err)
{
    return host_set_attributes(host, step->data, FS_FOLLOW, &(struct fs_attributes){ .has_mode = true, .mode = 0644 },
                               err);
}

/* As text: YAML reads one that starts with 0x as a number. */
static struct value *apt_key_ids(struct arena *arena, const struct repo_args *args)
{
    struct value *ids = string_items(arena, args->keyid);
    LIST_EACH (id, args->keyid) {
        if (id->type == V_INT)
            list_set(ids, id_index, value_printf(arena, "0x%08" PRIx64, id->integer));
    }
    return ids;
}

static void plan_keyserver_fetch(struct plan *plan, const struct repo_args *args, const char *keyring)
{
    struct arena *arena = plan->arena;
    struct value *argv = WORDS(arena, "apt-key", "adv");
    /* Without the prefix, gpg makes a keybox, which apt cannot read. */
    if (keyring)
        argv = WORDS(arena, "gpg", "--no-default-keyring", "--keyring", arena_printf(arena, "gnupg-ring:%s", keyring));
    list_extend(argv, WORDS(arena, "--batch", "--keyserver", args->keyserver, "--recv-keys", "--"));
    list_extend(argv, apt_key_ids(arena, args));
    plan_tool(plan, keyring_effect(arena, keyring ? keyring : APT_KEYRING), argv, NULL);
    if (keyring)
        plan_step(plan, effect_on_file(arena, keyring, FS_FOLLOW, GATE_ATTRIBUTES), make_readable_step, keyring);
}

int apt_plan_key(struct plan *plan, const struct repo_args *args, const char *keyring, struct err *err)
{
    if (!args->key_url && !args->key_text && !args->keyid)
        return 0;
    if (!!args->key_url + !!args->key_text + !!args->keyid > 1)
        plan_warn(plan, "Of keyid, key_url and key_text, only the first that is given counts");
    if (args->keyid && !args->keyserver)
        return err_set_kind(err, ERR_USAGE, "both keyserver and keyid options required.");
    if (args->key_url && text_starts_with(args->key_url, "http:") && !args->allow_insecure_key)
        return err_set(err, "key_url uses plain http, and allow_insecure_key is False");
    if (!keyring && !(args->aptkey && proc_which(plan->arena, "apt-key")))
        return err_set(err, "Without apt-key, the source needs a signed-by option that says where its key goes");
    if (keyring)
        plan_folder(plan, path_dirname(plan->arena, keyring));
    if (args->keyid) {
        plan_keyserver_fetch(plan, args, keyring);
        return 0;
    }
    struct key_work *work = ARENA_NEW(plan->arena, struct key_work);
    *work = (struct key_work){ args, keyring };
    if (keyring)
        plan_step(plan, effect_on_file(plan->arena, keyring, FS_FOLLOW, GATE_ENTRY), add_key_step, work);
    else
        plan_step(plan, keyring_effect(plan->arena, APT_KEYRING), add_key_step, work);
    return 0;
}

void apt_plan_key_removal(struct plan *plan, const struct repo_args *args)
{
    const struct value *ids = apt_key_ids(plan->arena, args);
    LIST_EACH (id, ids) {
        /* apt-key takes the key out of every keyring that has it. */
        struct effect *effect = effect_writes(keyring_effect(plan->arena, APT_KEYRING), APT_KEYRING_FOLDER);
        plan_tool(plan, effect, WORDS(plan->arena, "apt-key", "del", id->text), NULL);
    }
}
