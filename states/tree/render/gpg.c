/* The `gpg` renderer, which has the gpg program decrypt each PGP message. */
#include "common/base/buf.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/host/spawn.h"
#include "states/job/conceal/conceal.h"
#include "states/tree/render/secrets.h"

#define MESSAGE_START "-----BEGIN PGP MESSAGE-----"
#define MESSAGE_END "-----END PGP MESSAGE-----"
#define GPG_TIMEOUT_SECONDS 60

/* Pillar is rendered more than once in some jobs, and gpg takes milliseconds each time. */
struct gpg_memory {
    struct value *plaintexts; /* by message */
};

static const char *key_folder(struct job *job, struct arena *arena)
{
    const char *folder = value_text(secrets_setting(job, arena, "gpg_keydir"));
    if (folder)
        return folder;
    return path_join(arena, path_dirname(arena, dict_text(job->opts, "conf_file", "/etc/salt/minion")), "gpgkeys");
}

static int decrypt_message(struct rendering *rendering, struct value *message, struct value **ret, struct err *err)
{
    struct job *job = rendering->job;
    struct arena *arena = rendering->arena;
    struct gpg_memory *memory = JOB_CACHE(job, struct gpg_memory);
    if ((*ret = dict_lookup(memory->plaintexts, message)))
        return 0;
    const char *folder = key_folder(job, arena);
    struct proc_spec spec = {
        .argv = list_of_strings(arena, "gpg", "--homedir", folder, "--batch", "--no-tty", "--quiet", "--decrypt", NULL),
        .input = message,
        .timeout = GPG_TIMEOUT_SECONDS,
    };
    struct proc_result result;
    if (host_query(job, arena, &spec, &result, err) < 0)
        return err_note(err, "GPG unavailable");
    /* gpg also fails over a signature that it cannot check, so its output decides. */
    if (result.out->length > 0 && result.out_dropped == 0 && !result.timed_out &&
        !strstr(result.err->text, "manipulated")) {
        conceal_decrypted(job, result.out->text, result.out->length);
        if (!memory->plaintexts)
            memory->plaintexts = dict_new(job->arena);
        dict_put(memory->plaintexts, value_copy(job->arena, message), *ret = value_copy(job->arena, result.out));
        return 0;
    }
    const char *cause;
    if (result.timed_out)
        cause = "gpg gave no answer";
    else if (result.out_dropped)
        cause = "the secret is too long";
    else
        cause = text_join(arena, text_lines(arena, result.err->text, result.err->length), "; ");
    if (dict_flag(job->opts, "gpg_decrypt_must_succeed", true))
        return err_set(err, "Could not decrypt cipher with the keys in %s: %s", folder, cause);
    log_warning("%s: Could not decrypt cipher with the keys in %s: %s", rendering->name, folder, cause);
    *ret = message;
    return 0;
}

static int decrypt_text(struct rendering *rendering, struct value **text, struct err *err)
{
    struct arena *arena = rendering->arena;
    struct buf out = { .arena = arena };
    const char *rest = (*text)->text;
    const char *start;
    const char *end;
    for (; (start = strstr(rest, MESSAGE_START)) && (end = strstr(start, MESSAGE_END)); rest = end) {
        end += strlen(MESSAGE_END);
        /* On a command line, the line ends of a message are written as \n. */
        const char *message = text_replace(arena, arena_copy(arena, start, (size_t)(end - start)), "\\n", "\n");
        struct value *plaintext;
        if (decrypt_message(rendering, value_string(arena, message), &plaintext, err) < 0)
            return -1;
        buf_add(&out, rest, (size_t)(start - rest));
        buf_add(&out, plaintext->text, plaintext->length);
    }
    if (rest == (*text)->text)
        return 0;
    buf_add(&out, rest, (*text)->length - (size_t)(rest - (*text)->text));
    while (out.length > 0 && out.data[out.length - 1] == '\n')
        buf_set_length(&out, out.length - 1);
    *text = secrets_plaintext(arena, buf_text(&out), out.length);
    return 0;
}

static int render_gpg(struct rendering *rendering, struct value *input, struct value **ret, struct err *err)
{
    return secrets_decrypt(rendering, decrypt_text, input, ret, err);
}

static const struct renderer gpg_renderers[] = {
    { .name = "gpg", .run = render_gpg },
};
REGISTER_RENDERERS(gpg_renderers);
