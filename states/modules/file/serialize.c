/* file.serialize and file.decode: files whose content is given in another form. */
#include "states/kit/serialize/serialize.h"

#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/codec/base64.h"
#include "common/crypto/digest.h"
#include "common/fs/read.h"
#include "common/text/encoding.h"
#include "states/core/lookup.h"
#include "states/core/state.h"
#include "states/facts/data.h"
#include "states/facts/pillar.h"
#include "states/kit/file/steps.h"
#include "states/modules/file/managed_file.h"

struct serialize_args {
    const char *name;
    const char *dataset_pillar;
    const char *serializer;
    const char *formatter;
    const char *encoding;
    const char *encoding_errors;
    struct value *dataset;
    struct value *mode;
    struct value *serializer_opts;
    struct value *deserializer_opts;
    struct owner_args owner;
    bool makedirs;
    bool create;
    bool merge_if_exists;
    struct file_options options;
};

static const struct param serialize_params[] = {
    PARAM(serialize_args, name, P_ABS_PATH, .required = true, .doc = "The file."),
    PARAM(serialize_args, dataset, P_ANY, .doc = "The data."),
    PARAM(serialize_args, dataset_pillar, P_OPTIONAL_STRING, .doc = "The pillar key that holds the data."),
    PARAM(serialize_args, serializer, P_STRING,
          .doc = "yaml (the default), json, toml, configparser, keyvalue or msgpack."),
    PARAM(serialize_args, formatter, P_STRING, .doc = "The older name of `serializer`."),
    PARAM(serialize_args, serializer_opts, P_DICT, .doc = "The serializer's options, such as indent or sort_keys."),
    PARAM(serialize_args, merge_if_exists, P_BOOL, .doc = "Merge the data into what the file holds."),
    PARAM(serialize_args, deserializer_opts, P_DICT, .doc = "Options for reading the file."),
    PARAM_GROUP(serialize_args, owner, owner_params),
    PARAM(serialize_args, mode, P_ANY, .doc = "The mode in octal."),
    PARAM(serialize_args, makedirs, P_BOOL, .doc = "Create missing parent folders."),
    PARAM(serialize_args, create, P_BOOL, .fallback = "true", .doc = "False leaves a missing file missing."),
    PARAM(serialize_args, encoding, P_OPTIONAL_STRING, .doc = "Write the file in this encoding."),
    PARAM(serialize_args, encoding_errors, P_STRING, .fallback = "strict", .doc = "As for file.managed."),
    PARAM_GROUP(serialize_args, options, file_option_params),
    PARAM_EXTRAS_IGNORED,
};

static int pillar_value(struct plan *plan, const char *key, struct value **ret, struct err *err)
{
    struct value *pillar;
    if (job_pillar(plan->job, &pillar, err) < 0)
        return -1;
    *ret = data_get(plan->arena, pillar, key, NULL);
    return 0;
}

static int find_dataset(struct plan *plan, const struct serialize_args *args, struct value **ret, struct err *err)
{
    *ret = args->dataset;
    if (args->serializer && args->formatter)
        return err_set_kind(err, ERR_USAGE, "Only one of serializer and formatter are allowed");
    if (args->dataset_pillar && value_truthy(args->dataset))
        return err_set_kind(err, ERR_USAGE, "Only one of 'dataset' and 'dataset_pillar' is permitted");
    if (args->dataset_pillar && pillar_value(plan, args->dataset_pillar, ret, err) < 0)
        return -1;
    if (args->dataset_pillar && !*ret)
        return err_set(err, "Pillar %s does not exist", args->dataset_pillar);
    if (value_is_none(*ret))
        return err_set_kind(err, ERR_USAGE, "Neither 'dataset' nor 'dataset_pillar' was defined");
    return 0;
}

static const char *format_of(struct arena *arena, const struct serialize_args *args)
{
    const char *format = args->serializer ? args->serializer : args->formatter;
    if (text_is_empty(format))
        return "yaml";
    return text_lower(arena, format);
}

/* For what the built-in code has just declined. Where Salt's library cannot help either, the error says so too. */
static int ask_library(struct plan *plan, const char *function, const char *format, const struct value *subject,
                       const struct value *options, struct value **ret, struct err *err)
{
    if (err->kind != ERR_UNAVAILABLE)
        return -1;
    struct value *arguments = list_of_strings(plan->arena, format, NULL);
    list_add(arguments, value_copy(plan->arena, subject));
    struct invocation invocation = { function, arguments, options, ORIGIN_STATE };
    struct err failure = { .arena = plan->arena };
    if (python_bridge()->function(plan->job, plan->arena, &invocation, ret, &failure) == 0) {
        err_clear(err);
        return 0;
    }
    const char *cause = failure.kind == ERR_UNAVAILABLE ? "it is not installed" : failure.text;
    err->text = arena_printf(err->arena, "%s (nor can Salt's Python library help: %s)", err->text, cause);
    return -1;
}

/* Leaves `*ret` NULL for a file that holds nothing. */
static int read_present(struct plan *plan, const struct serialize_args *args, const struct fs_place *place,
                        const struct value **stored, struct value **ret, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *format = format_of(arena, args);
    struct value *text;
    if (fs_read_place(arena, place, FS_READ_MAX, &text, err) < 0)
        return -1;
    *stored = text;
    if (args->encoding && encoding_decode(arena, args->encoding, text, &text, err) < 0)
        return -1;
    size_t mark = utf8_bom_length(text->text, text->length);
    text = value_string_borrowed(arena, text->text + mark, text->length - mark);
    if (strspn(text->text, TEXT_WHITESPACE) == text->length)
        return 0;
    if (data_deserialize_with(arena, format, text, args->deserializer_opts, args->name, ret, err) < 0 &&
        ask_library(plan, "slsutil.deserialize", format, text, args->deserializer_opts, ret, err) < 0)
        return err_note(err, "Failed to deserialize existing data");
    return 0;
}

static struct value *differences(struct arena *arena, const struct value *old, const struct value *new, unsigned depth)
{
    struct value *found = dict_new(arena);
    DICT_EACH (pair, new) {
        struct value *before = dict_lookup(old, pair->key);
        if (before && value_equal(before, pair->value))
            continue;
        if (value_is(before, V_DICT) && value_is(pair->value, V_DICT) && depth < VALUE_DEPTH_MAX) {
            dict_put(found, pair->key, differences(arena, before, pair->value, depth + 1));
            continue;
        }
        struct value *change = dict_new(arena);
        dict_set(change, "new", pair->value);
        dict_set(change, "old", before ? before : value_string(arena, "<_null_>"));
        dict_put(found, pair->key, change);
    }
    return found;
}

static int write_out(struct plan *plan, const struct serialize_args *args, const struct value *data,
                     const struct value **ret, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *format = format_of(arena, args);
    struct value *options = dict_new(arena);
    if (text_equal(format, "yaml")) {
        dict_set_bool(options, "default_flow_style", false);
        dict_set_bool(options, "allow_unicode", args->encoding);
    } else if (text_equal(format, "json")) {
        dict_set_int(options, "indent", 2);
        dict_set(options, "separators", list_of_strings(arena, ",", ": ", NULL));
        dict_set_bool(options, "sort_keys", true);
    }
    dict_update(options, args->serializer_opts);
    struct value *text;
    if (data_serialize(arena, format, data, options, &text, err) < 0 &&
        ask_library(plan, "slsutil.serialize", format, data, options, &text, err) < 0)
        return -1;
    if (!value_text(text))
        return err_set(err, "The serializer '%s' gave a %s, not text", format, value_type_name(text));
    *ret = text;
    if (text->type == V_BYTES)
        return 0;
    struct buf ended = { .arena = arena };
    buf_add(&ended, text->text, text->length);
    buf_add_char(&ended, '\n');
    *ret = buf_value(&ended);
    return managed_encode(arena, args->encoding, args->encoding_errors, ret, err);
}

static int merge_present(struct arena *arena, const struct value *present, struct value **data, struct err *err)
{
    if (!value_is(present, V_DICT) || !value_is(*data, V_DICT))
        return err_set(err, "Cannot merge a %s into the %s that the file holds", value_type_name(*data),
                       value_type_name(present));
    struct value *merged = value_copy(arena, present);
    data_update(merged, *data, false);
    *data = merged;
    return 0;
}

static int serialize_state(struct plan *plan, const void *bound, struct err *err)
{
    const struct serialize_args *args = bound;
    struct arena *arena = plan->arena;
    if (!args->create && !fs_peek_type(args->name, S_IFREG))
        return plan_unchanged(plan, "File %s is not present and is not set for creation", args->name);
    if (args->deserializer_opts && !args->merge_if_exists)
        plan_warn(plan, "The 'deserializer_opts' option is ignored unless merge_if_exists is set to True.");
    struct managed_file *file = ARENA_NEW(arena, struct managed_file);
    *file = (struct managed_file){ .name = args->name, .options = &args->options, .makedirs = args->makedirs };
    if (args->merge_if_exists)
        file->made_from = value_string(arena, "");
    struct value *data;
    struct value *present = NULL;
    FS_PLACE(place);
    if (find_dataset(plan, args, &data, err) < 0 ||
        ownership_plan(plan, &args->owner, args->mode, &file->ownership, err) < 0 ||
        ownership_of_folders(arena, &file->ownership, NULL, &file->folders, err) < 0 ||
        managed_locate(plan, file, &place, err) < 0 ||
        (args->merge_if_exists && fs_is_file(&place) &&
         read_present(plan, args, &place, &file->made_from, &present, err) < 0) ||
        (!value_is_none(present) && merge_present(arena, present, &data, err) < 0))
        return -1;

    bool merging = !value_is_none(present);
    if (merging && value_equal(present, data)) {
        if (managed_plan_attributes(plan, file, &place, err) < 0)
            return -1;
        plan->dry_unchanged = NULL;
        return plan_unchanged(plan, "The file %s is in the correct state", args->name);
    }
    if (write_out(plan, args, data, &file->text, err) < 0 || managed_plan(plan, file, &place, err) < 0)
        return -1;
    if (merging && args->options.show_changes)
        dict_set(plan_report(plan)->changes, "diff", differences(arena, present, data, 0));
    plan_dry_comment(plan, "Dataset will be serialized and stored into %s", args->name);
    return 0;
}

struct decode_args {
    const char *name;
    const char *encoded_data;
    const char *contents_pillar;
    const char *encoding_type;
    const char *checksum;
};

static const struct param decode_params[] = {
    PARAM(decode_args, name, P_ABS_PATH, .required = true, .doc = "The file."),
    PARAM(decode_args, encoded_data, P_STRING, .doc = "The content, encoded."),
    PARAM(decode_args, contents_pillar, P_STRING, .doc = "The pillar key that holds it."),
    PARAM(decode_args, encoding_type, P_STRING, .fallback = "base64", .doc = "The encoding: only base64."),
    PARAM(decode_args, checksum, P_STRING, .fallback = "md5", .doc = "The digest to report changes with."),
};

static int decode_content(struct plan *plan, const struct decode_args *args, struct value **ret, struct err *err)
{
    if (text_is_empty(args->encoded_data) == text_is_empty(args->contents_pillar))
        return err_set_kind(err, ERR_USAGE, "Specify %s 'encoded_data' or 'contents_pillar' argument.",
                            text_is_empty(args->encoded_data) ? "either the" : "only one");
    if (!text_equal(args->encoding_type, "base64"))
        return err_set_kind(err, ERR_USAGE, "The encoding_type must be base64, not %s", args->encoding_type);
    struct value *stored = NULL;
    if (text_is_empty(args->encoded_data) && pillar_value(plan, args->contents_pillar, &stored, err) < 0)
        return -1;
    const char *encoded = args->encoded_data;
    if (text_is_empty(args->encoded_data))
        encoded = value_text(stored);
    struct buf bytes = { .arena = plan->arena };
    if (!encoded)
        return err_set(err, "Pillar data not found.");
    if (!base64_decode(&bytes, encoded, strlen(encoded)))
        return err_set(err, "The data for %s is not base64", args->name);
    *ret = buf_value(&bytes);
    return 0;
}

static int decode_state(struct plan *plan, const void *bound, struct err *err)
{
    const struct decode_args *args = bound;
    struct value *bytes;
    const char *digests[2] = { NULL, NULL };
    FS_PLACE(place);
    if (decode_content(plan, args, &bytes, err) < 0 ||
        digest_bytes(plan->arena, args->checksum, bytes->text, bytes->length, &digests[1], err) < 0 ||
        fs_locate(plan->arena, args->name, FS_FOLLOW, &place, err) < 0)
        return -1;
    struct fs_content content = fs_content_bytes(bytes->text, bytes->length);
    bool same = false;
    if (place.exists && fs_holds(&place, &content, &same, err) < 0)
        return -1;
    if (same)
        return plan_unchanged(plan, "File is in the correct state.");
    if (place.exists && fs_digest(plan->arena, &place, args->checksum, &digests[0], err) < 0)
        return -1;
    plan_parent(plan, &place, false, NULL, "Parent directory not present");
    struct step *step = plan_write_text(plan, args->name, bytes);
    dict_set_string(step->changes, "old", digests[0]);
    dict_set_string(step->changes, "new", digests[1]);
    step->dry_changes = place.exists ? NULL : dict_new(plan->arena);
    plan_comment(plan, "File was updated.");
    plan_dry_comment(plan, "File is set to be updated.");
    return 0;
}

static const struct state encoded_states[] = {
    { "file.serialize", serialize_state, .signature = SIGNATURE(serialize_args, serialize_params),
      .doc = "Keep data in a file, as YAML, JSON or another format.", .manages = &file_kind },
    { "file.decode", decode_state, .signature = SIGNATURE(decode_args, decode_params),
      .doc = "Keep a file whose content is given in base64.", .manages = &file_kind },
};
REGISTER_STATES(encoded_states);
