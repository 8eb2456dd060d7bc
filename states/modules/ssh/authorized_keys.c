/* The ssh_auth states and the functions on authorized_keys. */
#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "states/facts/accounts.h"
#include "states/kit/source/source.h"
#include "states/modules/ssh/keys.h"

/* A line of authorized_keys, named by its public key. */
static const struct kind ssh_auth_kind = { .name = "ssh_auth", .inverse = INVERSE_FILES };
REGISTER_KIND(ssh_auth_kind);

struct auth_args {
    const char *name;
    const char *user;
    const char *enc;
    const char *comment;
    const char *source;
    const char *config;
    const char *hash_type;
    const char *saltenv;
    struct value *options;
    struct value *ssh_keys;
};

#define USER_PARAM PARAM(auth_args, user, P_STRING, .required = true, .doc = "Whose key it is.")

#define CONFIG_PARAM                                                                                                   \
    PARAM(auth_args, config, P_STRING, .fallback = ".ssh/authorized_keys",                                             \
          .doc = "The file, below the home folder unless absolute. %u is the user and %h the home folder.")
#define HASH_TYPE_PARAM                                                                                                \
    PARAM_NAMED(auth_args, hash_type, "fingerprint_hash_type", P_STRING, .doc = "The digest for fingerprints.")
#define FILE_PARAMS CONFIG_PARAM, HASH_TYPE_PARAM

static const struct param key_params[] = {
    PARAM(auth_args, enc, P_STRING, .fallback = "ssh-rsa", .doc = "The key's type, if the key does not tell it."),
    PARAM(auth_args, comment, P_STRING, .fallback = "", .doc = "The comment after the key."),
    PARAM(auth_args, options, P_LIST, .doc = "The options before the key."),
};

/* That table fills the same struct as the ones that use it. */
#define KEY_PARAMS PARAM_GROUP(auth_args, name, key_params)

struct key {
    const char *options;
    const char *type;
    const char *key;
    const char *comment;
};

/* Options end at the first space outside quotes. */
static size_t word_length(const char *text)
{
    bool quoted = false;
    size_t length = 0;
    for (; text[length] && (quoted || !strchr(TEXT_WHITESPACE, text[length])); length++) {
        if (text[length] == '\\' && text[length + 1] == '"')
            length++;
        else if (text[length] == '"')
            quoted = !quoted;
    }
    return length;
}

static const char *take_word(struct arena *arena, const char **text)
{
    const char *start = *text + strspn(*text, TEXT_WHITESPACE);
    *text = start + word_length(start);
    return arena_copy(arena, start, (size_t)(*text - start));
}

static bool parse_line(struct arena *arena, const char *line, struct key *ret)
{
    const char *first = take_word(arena, &line);
    if (ssh_is_key_type(first)) {
        ret->options = "";
        ret->type = first;
    } else {
        ret->options = first;
        ret->type = take_word(arena, &line);
    }
    ret->key = take_word(arena, &line);
    ret->comment = text_strip(arena, line);
    return *first != '#' && ssh_is_key_type(ret->type) && *ret->key;
}

/* sshd trusts such a key only to sign certificates, so the same key without the option is another entry. */
static bool is_authority(struct arena *arena, const struct key *key)
{
    struct buf unquoted = { .arena = arena };
    bool quoted = false;
    for (const char *at = key->options; *at; at++) {
        if (at[0] == '\\' && at[1] == '"')
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted)
            buf_add_char(&unquoted, *at);
    }
    return list_contains_text(text_split(arena, text_lower(arena, buf_text(&unquoted)), ","), "cert-authority");
}

static const char *identity_of(struct arena *arena, const struct key *key)
{
    if (is_authority(arena, key))
        return text_concat(arena, "cert-authority ", key->key, NULL);
    return key->key;
}

static const char *format_line(struct arena *arena, const struct key *key)
{
    return arena_printf(arena, "%s%s%s %s %s", key->options, *key->options ? " " : "", key->type, key->key,
                        key->comment);
}

/* `text` is a whole line, or a bare key and perhaps a comment. The arguments give what it lacks. */
static int wanted_key(struct arena *arena, const struct auth_args *args, const char *text, struct key *ret,
                      struct err *err)
{
    if (!parse_line(arena, text, ret)) {
        *ret = (struct key){ .options = "", .type = args->enc, .key = take_word(arena, &text) };
        ret->comment = text_strip(arena, text);
    }
    if (!*ret->options)
        ret->options = text_join(arena, args->options, ",");
    if (!*ret->comment)
        ret->comment = text_strip(arena, args->comment ? args->comment : "");
    if (ret->type && ssh_key_type(ret->type, &ret->type, err) < 0)
        return -1;
    ret->type = ssh_type_of_key(arena, ret->key, ret->type);
    if (word_length(ret->options) != strlen(ret->options))
        return err_set_kind(err, ERR_USAGE, "The options of an SSH key hold a space outside quotes");
    return check_one_line("An SSH key", arena_printf(arena, "%s%s", ret->options, ret->comment), err);
}

struct key_file {
    struct arena *arena;
    const struct value *user; /* NULL for one who does not exist */
    struct document *document;
    struct effect_list changed; /* the keys that were edited */
};

/* The tokens are those of sshd's AuthorizedKeysFile. */
static int expand_path(struct arena *arena, const char *pattern, const struct value *user, const char **ret,
                       struct err *err)
{
    struct buf path = { .arena = arena };
    for (const char *at = pattern; *at; at++) {
        if (*at != '%') {
            buf_add_char(&path, *at);
            continue;
        }
        at++;
        if (*at == '%')
            buf_add_char(&path, '%');
        else if (*at == 'u')
            buf_add_text(&path, dict_text(user, "name", ""));
        else if (*at == 'U')
            buf_printf(&path, "%jd", (intmax_t)dict_int(user, "uid", 0));
        else if (*at == 'h')
            buf_add_text(&path, dict_text(user, "home", ""));
        else
            return err_set_kind(err, ERR_USAGE, "AuthorizedKeysFile path: %s has an unknown token", pattern);
    }
    *ret = path_join(arena, dict_text(user, "home", "/"), buf_text(&path));
    return 0;
}

static int key_file_open(struct key_file *keys, struct arena *arena, const struct auth_args *args, struct err *err)
{
    struct value *user;
    if (user_find(arena, args->user, &user, err) < 0)
        return -1;
    *keys = (struct key_file){ .arena = arena, .user = user };
    const char *path;
    if (!keys->user) {
        keys->document = document_from_text(arena, "", value_string(arena, ""), 0);
        return 0;
    }
    if (expand_path(arena, args->config, keys->user, &path, err) < 0)
        return -1;
    return document_read(arena, path, DOCUMENT_MAY_BE_MISSING, &keys->document, err);
}

static bool key_file_at(const struct key_file *keys, size_t index, struct key *ret)
{
    return parse_line(keys->arena, document_line(keys->document, index)->text, ret);
}

/* Notes a key's line before and after. NULL is none. */
static void key_file_note(struct key_file *keys, const char *key, const char *before, const char *after)
{
    struct value *old = before ? value_string(keys->arena, before) : value_null();
    struct value *new = after ? value_string(keys->arena, after) : value_null();
    struct effect *effect = effect_new(keys->arena, &ssh_auth_kind, key, old, new);
    effect->thing.where = ssh_file_place(keys->document);
    effect_list_add(&keys->changed, effect);
}

static void manage_key(struct plan *plan, const struct key_file *keys, const char *key)
{
    plan_manages(plan, &ssh_auth_kind, key, NULL)->thing.where = ssh_file_place(keys->document);
}

enum edit {
    KEPT,
    ADDED,
    UPDATED
};

/* Salt's words for an edit. */
static const struct {
    const char *verb;
    const char *done;
    const char *change;
} edit_words[] = {
    [ADDED] = { "add", "added", "New" },
    [UPDATED] = { "update", "updated", "Updated" },
};

static enum edit key_file_put(struct key_file *keys, const struct key *wanted)
{
    const char *line = format_line(keys->arena, wanted);
    const char *identity = identity_of(keys->arena, wanted);
    enum edit edit = ADDED;
    for (size_t index = 0; index < document_lines(keys->document)->length; index++) {
        struct key key;
        if (!key_file_at(keys, index, &key) || !text_equal(identity_of(keys->arena, &key), identity))
            continue;
        if (!text_equal(format_line(keys->arena, &key), line)) {
            const char *old = document_line(keys->document, index)->text;
            key_file_note(keys, identity, format_line(keys->arena, &key), line);
            document_replace_line(keys->document, index,
                                  arena_printf(keys->arena, "%.*s%s", (int)strspn(old, " \t"), old, line));
            edit = UPDATED;
        } else if (edit == ADDED) {
            edit = KEPT;
        }
    }
    if (edit == ADDED) {
        key_file_note(keys, identity, NULL, line);
        document_append_line(keys->document, line);
    }
    return edit;
}

/* A key goes in every form, unless it is named as an authority. */
static bool key_file_remove(struct key_file *keys, const struct key *unwanted)
{
    bool only_authority = is_authority(keys->arena, unwanted);
    struct value *lines = document_lines(keys->document);
    size_t before = lines->length;
    for (size_t index = before; index-- > 0;) {
        struct key key;
        if (key_file_at(keys, index, &key) && text_equal(key.key, unwanted->key) &&
            (!only_authority || is_authority(keys->arena, &key))) {
            key_file_note(keys, identity_of(keys->arena, &key), format_line(keys->arena, &key), NULL);
            list_remove(lines, index);
        }
    }
    return lines->length != before;
}

static struct step *with_changed_keys(struct step *step, const struct key_file *keys)
{
    for (struct effect *effect = keys->changed.first; effect; effect = effect->next)
        step_also(step, effect);
    return step;
}

/* Returns the step that carries the changes. */
static struct step *plan_key_file(struct plan *plan, const struct key_file *keys, const struct auth_args *args)
{
    if (!keys->user) {
        plan_late_failure(plan, "Failed to add the ssh key: the user %s does not exist", args->user);
        return plan->last;
    }
    const char *home = dict_text(keys->user, "home", "/");
    if (path_below(keys->document->path, home) && fs_access(home, F_OK) < 0)
        plan_late_failure(plan, "Failed to add the ssh key: the home folder %s does not exist", home);
    return with_changed_keys(plan_save_ssh_file(plan, keys->document, keys->user), keys);
}

/* The lines of `source`, or else the name. */
static int wanted_lines(struct plan *plan, const struct auth_args *args, struct value **ret, struct err *err)
{
    *ret = list_new(plan->arena);
    if (text_is_empty(args->source)) {
        list_add_string(*ret, text_strip(plan->arena, args->name));
        return 0;
    }
    struct source_file file;
    struct key_file source = { .arena = plan->arena };
    const char *saltenv = args->saltenv ? args->saltenv : plan_saltenv(plan);
    if (source_fetch_plain(plan->job, plan->arena, args->source, saltenv, &file, err) < 0 ||
        document_read(plan->arena, file.path, 0, &source.document, err) < 0)
        return -1;
    for (size_t index = 0; index < document_lines(source.document)->length; index++) {
        struct key key;
        if (!key_file_at(&source, index, &key) || !ssh_key_is_valid(plan->arena, key.key))
            continue;
        if (list_length(args->options) > 0)
            key.options = "";
        list_add_string(*ret, format_line(plan->arena, &key));
    }
    if ((*ret)->length == 0)
        return err_set(err, "No keys detected in %s. Is file properly formatted?", args->source);
    return 0;
}

/* A key that is listed twice has one line, so the last listing counts. Else each would undo the other on every run. */
static int drop_repeated_keys(const struct auth_args *args, struct value **lines, struct err *err)
{
    struct arena *arena = (*lines)->arena;
    struct value *by_identity = dict_new(arena);
    LIST_EACH (line, *lines) {
        struct key key;
        if (wanted_key(arena, args, text_strip(arena, line->text), &key, err) < 0)
            return -1;
        dict_set(by_identity, identity_of(arena, &key), line);
    }
    *lines = list_new(arena);
    DICT_EACH (entry, by_identity)
        list_add(*lines, entry->value);
    return 0;
}

static int put_line(struct plan *plan, struct key_file *keys, const struct auth_args *args, const char *line,
                    struct key *key, enum edit *ret, struct err *err)
{
    if (wanted_key(keys->arena, args, line, key, err) < 0)
        return -1;
    if (!ssh_key_is_valid(keys->arena, key->key))
        return err_set(err, "Invalid public ssh key, most likely has spaces or invalid syntax");
    manage_key(plan, keys, identity_of(keys->arena, key));
    *ret = key_file_put(keys, key);
    return 0;
}

static const struct param state_params[] = {
    PARAM(auth_args, name, P_STRING, .required = true, .doc = "The key, or its whole line."),
    USER_PARAM,
    KEY_PARAMS,
    PARAM(auth_args, source, P_STRING, .doc = "A file of keys, in place of the name."),
    FILE_PARAMS,
    PARAM_EXTRAS_IGNORED,
};

static int auth_present(struct plan *plan, const void *bound, struct err *err)
{
    struct auth_args args = *(const struct auth_args *)bound;
    bool from_file = !text_is_empty(args.source);
    struct key_file keys;
    struct value *lines;
    if (key_file_open(&keys, plan->arena, &args, err) < 0 || wanted_lines(plan, &args, &lines, err) < 0)
        return -1;
    if (from_file)
        args.comment = "";
    if (drop_repeated_keys(&args, &lines, err) < 0)
        return -1;
    struct buf listed = { .arena = plan->arena };
    enum edit most = KEPT;
    LIST_EACH (line, lines) {
        struct key key;
        enum edit edit;
        if (put_line(plan, &keys, &args, line->text, &key, &edit, err) < 0)
            return -1;
        if (edit != KEPT)
            buf_printf(&listed, "Set to %s: %s\n", edit_words[edit].verb, key.key);
        if (edit > most)
            most = edit;
        if (!from_file)
            args.name = key.key;
    }
    if (from_file)
        plan->dry_unchanged = arena_printf(plan->arena, "All host keys in file %s are already present", args.source);
    if (most == KEPT)
        return plan_unchanged(plan, "The authorized host key %s is already present for user %s", args.name, args.user);

    const char *done = edit_words[most].done;
    dict_set_string(plan_key_file(plan, &keys, &args)->changes, args.name, edit_words[most].change);
    plan_comment(plan, "The authorized host key %s for user %s was %s", args.name, args.user, done);
    plan_dry_comment(plan, "Key %s for user %s is set to be %s", args.name, args.user, done);
    if (from_file)
        plan->dry_comment = buf_text(&listed);
    return 0;
}

static int auth_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct auth_args *args = bound;
    bool from_file = !text_is_empty(args->source);
    struct key_file keys;
    struct value *lines;
    if (key_file_open(&keys, plan->arena, args, err) < 0 || wanted_lines(plan, args, &lines, err) < 0)
        return -1;
    struct buf listed = { .arena = plan->arena };
    const char *name = args->name;
    LIST_EACH (line, lines) {
        struct key key;
        if (wanted_key(plan->arena, args, line->text, &key, err) < 0)
            return -1;
        manage_key(plan, &keys, identity_of(plan->arena, &key));
        if (key_file_remove(&keys, &key))
            buf_printf(&listed, "Set to remove: %s\n", key.key);
        if (!from_file)
            name = key.key;
    }
    plan->dry_unchanged = "Key is already absent";
    if (from_file)
        plan->dry_unchanged = arena_printf(plan->arena, "All host keys in file %s are already absent", args->source);
    if (listed.length == 0)
        return plan_unchanged(plan, "Key not present");
    struct step *step = with_changed_keys(plan_save_document(plan, keys.document, NULL), &keys);
    dict_set_string(step->changes, name, "Removed");
    plan_comment(plan, "Key removed");
    plan_dry_comment(plan, "Key %s for user %s is set for removal", name, args->user);
    if (from_file)
        plan->dry_comment = buf_text(&listed);
    return 0;
}

static const struct param manage_params[] = {
    PARAM_IGNORED(name, "it names the state only"),
    PARAM(auth_args, ssh_keys, P_LIST, .required = true, .doc = "All the keys, each bare or as a whole line."),
    USER_PARAM,
    KEY_PARAMS,
    PARAM(auth_args, source, P_STRING, .doc = "A file of further keys."),
    FILE_PARAMS,
    PARAM_EXTRAS_IGNORED,
};

static int auth_manage(struct plan *plan, const void *bound, struct err *err)
{
    const struct auth_args *args = bound;
    struct arena *arena = plan->arena;
    struct key_file keys;
    if (key_file_open(&keys, arena, args, err) < 0)
        return -1;
    struct value *changes = dict_new(arena);
    struct value *wanted = list_new(arena);
    struct value *kept = list_new(arena);
    struct value *pending = list_new(arena);
    struct value *lines = list_new(arena);
    if (!text_is_empty(args->source) && wanted_lines(plan, args, &lines, err) < 0)
        return -1;
    list_extend(lines, string_items(arena, args->ssh_keys));
    if (drop_repeated_keys(args, &lines, err) < 0)
        return -1;
    LIST_EACH (line, lines) {
        struct key key;
        enum edit edit;
        if (put_line(plan, &keys, args, text_strip(arena, line->text), &key, &edit, err) < 0)
            return -1;
        /* What a template prints for a missing value passes for base64, and would lock everyone out. */
        if (text_equal(key.key, "None"))
            return err_set_kind(err, ERR_USAGE, "ssh_keys holds None in the place of a key");
        list_add_string(wanted, identity_of(arena, &key));
        if (edit == KEPT) {
            struct value *comment =
                value_printf(arena, "The authorized host key %s is already present for user %s", key.key, args->user);
            list_add(pending, comment);
            list_add(kept, comment);
        } else {
            list_add(pending, value_printf(arena, "Key %s for user %s is set to be %s", key.key, args->user,
                                           edit_words[edit].done));
            dict_set_string(changes, key.key, edit_words[edit].change);
        }
    }
    for (size_t index = document_lines(keys.document)->length; index-- > 0;) {
        struct key key;
        if (!key_file_at(&keys, index, &key) || list_contains_text(wanted, identity_of(arena, &key)))
            continue;
        key_file_note(&keys, identity_of(arena, &key), format_line(arena, &key), NULL);
        list_remove(document_lines(keys.document), index);
        dict_set_string(changes, key.key, "Key removed");
        list_insert(pending, 0, value_printf(arena, "%s Key set for removal", key.key));
    }
    if (changes->length > 0)
        plan_key_file(plan, &keys, args)->changes = changes;
    plan->comment = text_join(arena, kept, "\n");
    plan->unchanged_comment = plan->comment;
    plan->dry_comment = text_join(arena, pending, "\n");
    return 0;
}

static const struct state auth_states[] = {
    { "ssh_auth.present", auth_present, .signature = SIGNATURE(auth_args, state_params), .manages = &ssh_auth_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a key in a user's authorized_keys." },
    { "ssh_auth.absent", auth_absent, .signature = SIGNATURE(auth_args, state_params), .manages = &ssh_auth_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a key out of a user's authorized_keys." },
    { "ssh_auth.manage", auth_manage, .signature = SIGNATURE(auth_args, manage_params), .manages = &ssh_auth_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep exactly these keys in a user's authorized_keys." },
};
REGISTER_STATES(auth_states);

#define KEY_PARAM PARAM_NAMED(auth_args, name, "key", P_STRING, .required = true, .doc = "The key, in base64.")

static const struct param auth_keys_params[] = { USER_PARAM, FILE_PARAMS };
static const struct param set_key_params[] = {
    USER_PARAM,      KEY_PARAM, KEY_PARAMS, CONFIG_PARAM, PARAM_IGNORED(cache_keys, "it has no effect in Salt"),
    HASH_TYPE_PARAM,
};
static const struct param from_file_params[] = {
    USER_PARAM,           PARAM(auth_args, source, P_STRING, .required = true, .doc = "A file of keys."),
    CONFIG_PARAM,         PARAM(auth_args, saltenv, P_STRING, .doc = "The environment of a salt:// source."),
    HASH_TYPE_PARAM,      PARAM(auth_args, options, P_LIST, .doc = "The options before each key."),
    PARAM_EXTRAS_IGNORED,
};
static const struct param remove_key_params[] = { USER_PARAM, KEY_PARAM, FILE_PARAMS };

static int get_keys(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct auth_args *args = bound;
    struct key_file keys;
    if (key_file_open(&keys, call->arena, args, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    for (size_t index = 0; index < document_lines(keys.document)->length; index++) {
        struct key key;
        const char *fingerprint;
        if (!key_file_at(&keys, index, &key) || !ssh_key_is_valid(call->arena, key.key))
            continue;
        if (ssh_fingerprint(call->arena, key.key, args->hash_type, &fingerprint, err) < 0)
            return -1;
        struct value *entry = dict_child(*ret, key.key);
        dict_set_string(entry, "enc", key.type);
        dict_set_string(entry, "comment", key.comment);
        dict_set(entry, "options", *key.options ? text_split(call->arena, key.options, ",") : list_new(call->arena));
        dict_set_string(entry, "fingerprint", fingerprint);
    }
    return 0;
}

/* The states go by a name, which the functions for a file lack. */
static int call_with_name(struct call *call, state_planner *planner, const void *bound, struct value **changes,
                          struct err *err)
{
    struct auth_args args = *(const struct auth_args *)bound;
    if (!args.name)
        args.name = args.source;
    return call_planner(call, planner, &args, changes, err);
}

static int set_key(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *changes;
    int changed = call_with_name(call, auth_present, bound, &changes, err);
    if (changed < 0)
        return -1;
    if (!changed)
        *ret = value_string(call->arena, "no change");
    else if (value_is_text(dict_at(changes, 0)->value, edit_words[ADDED].change))
        *ret = value_string(call->arena, "new");
    else
        *ret = value_string(call->arena, "replace");
    return 0;
}

static int remove_key(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    int changed = call_with_name(call, auth_absent, bound, NULL, err);
    *ret = value_string(call->arena, changed ? "Key removed" : "Key not present");
    return changed < 0 ? -1 : 0;
}

static const struct function auth_functions[] = {
    { "ssh.auth_keys", get_keys, SIGNATURE(auth_args, auth_keys_params), .doc = "Return a user's authorized keys." },
    { "ssh.set_auth_key", set_key, SIGNATURE(auth_args, set_key_params), .doc = "Add or update an authorized key." },
    { "ssh.rm_auth_key", remove_key, SIGNATURE(auth_args, remove_key_params), .doc = "Remove an authorized key." },
    { "ssh.set_auth_key_from_file", set_key, SIGNATURE(auth_args, from_file_params),
      .doc = "Add or update the keys of a file." },
    { "ssh.rm_auth_key_from_file", remove_key, SIGNATURE(auth_args, from_file_params),
      .doc = "Remove the keys of a file." },
};
REGISTER_FUNCTIONS(auth_functions);
