/* source_hash in all its forms. */
#include <ctype.h>

#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/crypto/digest.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "common/net/http.h"
#include "states/kit/source/internal.h"

#define HEX_DIGITS "0123456789abcdefABCDEF"
#define HASH_TYPES "sha512, sha384, sha256, sha224, sha1, md5"

static int invalid_format(struct arena *arena, const char *hash, struct err *err)
{
    return err_set(err,
                   "Source hash %s format is invalid. It must be a digest, TYPE=DIGEST, or the path or URL of a file "
                   "that lists one. The types are " HASH_TYPES ".",
                   http_redact(arena, hash));
}

static int take_digest(struct arena *arena, const char *given, struct source_file *file, struct err *err)
{
    const char *equals = strchr(given, '=');
    const char *digest = text_lower(arena, text_strip(arena, equals ? equals + 1 : given));
    if (digest[strspn(digest, HEX_DIGITS)])
        return invalid_format(arena, given, err);
    const char *type = digest_name_for_length(strlen(digest));
    if (!type)
        return invalid_format(arena, given, err);
    const char *named = type;
    if (equals)
        named = text_strip(arena, arena_copy(arena, given, (size_t)(equals - given)));
    if (!text_equal(text_lower(arena, named), type))
        return err_set(err, "Invalid length (%zu) for hash type '%s': that is the length of a %s digest",
                       strlen(digest), named, type);
    file->hash_type = type;
    file->hash = digest;
    return 0;
}

/* The first word of the line that is a digest of some type, or NULL. */
static const char *digest_in_line(struct arena *arena, const char *line)
{
    while (*line) {
        size_t length = 0;
        while (isalnum((unsigned char)line[length]))
            length++;
        if (strspn(line, HEX_DIGITS) == length && digest_name_for_length(length))
            return text_lower(arena, arena_copy(arena, line, length));
        line += length > 0 ? length : 1;
    }
    return NULL;
}

/* As "DIGEST  name", "DIGEST *dir/name", "name DIGEST" or "SHA256 (name) = DIGEST". */
static bool line_names(struct arena *arena, const char *line, const char *name)
{
    if (text_is_empty(name))
        return false;
    const char *rest = text_after(line, name);
    if (rest && isspace((unsigned char)*rest))
        return true;
    size_t before = strlen(line) - strlen(name);
    if (text_ends_with(line, name) && before > 0 && strchr(" \t\\/*", line[before - 1]))
        return true;
    return strstr(line, arena_printf(arena, "(%s)", name));
}

/* The digest for the best name that the list has, and failing that its first. */
static const char *digest_in_list(struct arena *arena, const struct value *text, const char *const names[3])
{
    size_t start = utf8_bom_length(text->text, text->length);
    const struct value *lines = text_lines(arena, text->text + start, text->length - start);
    const char *best = NULL;
    size_t best_rank = SIZE_MAX;
    LIST_EACH (line, lines) {
        const char *stripped = text_strip(arena, line->text);
        const char *digest = digest_in_line(arena, stripped);
        size_t rank = 0;
        while (digest && rank < 3 && !line_names(arena, stripped, names[rank]))
            rank++;
        if (digest && rank < best_rank) {
            best = digest;
            best_rank = rank;
        }
    }
    return best;
}

static int take_from_list(struct job *job, struct arena *arena, const struct source_checks *checks, const char *target,
                          struct source_file *file, struct err *err)
{
    struct source_file list;
    struct value *text;
    if (source_fetch_companion(job, arena, checks, checks->hash, file->saltenv, &list, err) < 0) {
        if (err->errnum == ENOENT)
            err->text = arena_printf(err->arena, "Source hash file %s not found", http_redact(arena, checks->hash));
        return -1;
    }
    if (source_text(job, arena, &list, NULL, NULL, &text, err) < 0 ||
        source_verify_signature(job, arena, checks, checks->hash_signature, &list, &text, err) < 0)
        return -1;
    const char *const names[] = {
        checks->hash_name,
        target ? path_basename(target) : NULL,
        path_basename(arena_copy(arena, file->url, strcspn(file->url, "?#"))),
    };
    const char *digest = digest_in_list(arena, text, names);
    if (digest)
        return take_digest(arena, digest, file, err);
    return invalid_format(arena, checks->hash, err);
}

int source_expect_hash(struct job *job, struct arena *arena, const struct source_checks *checks, const char *target,
                       struct source_file *file, struct err *err)
{
    if (*checks->hash == '/' || strstr(checks->hash, "://"))
        return take_from_list(job, arena, checks, target, file, err);
    return take_digest(arena, checks->hash, file, err);
}

static int actual_hash(struct arena *arena, const struct source_file *file, const char **ret, struct err *err)
{
    FS_WORKING_ON(file->path);
    AUTO_CLOSE int fd = source_open(arena, file, err);
    if (fd < 0)
        return -1;
    return digest_fd(arena, file->hash_type, fd, file->path, ret, err);
}

int source_verify_hash(struct arena *arena, const struct source_file *file, struct err *err)
{
    const char *actual;
    if (actual_hash(arena, file, &actual, err) < 0)
        return -1;
    if (text_equal(actual, file->hash))
        return 0;
    err_record(err, ERR_FAILED, "Specified %s checksum for %s (%s) does not match actual checksum (%s)",
               file->hash_type, http_redact(arena, file->url), file->hash, actual);
    err->errnum = EBADMSG;
    return -1;
}

bool source_hash_matches(struct arena *arena, const struct source_file *file, const char *path)
{
    struct source_file copy = { .kind = SOURCE_LOCAL, .path = path, .hash_type = file->hash_type };
    struct err unreadable = { .arena = arena };
    const char *actual;
    return actual_hash(arena, &copy, &actual, &unreadable) == 0 && text_equal(actual, file->hash);
}
