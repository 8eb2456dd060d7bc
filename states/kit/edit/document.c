/* Reading, changing and saving a text file, whose byte order mark and line ends are kept. */
#include "states/kit/edit/document.h"

#include <string.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/fs/replace.h"
#include "common/text/diff.h"
#include "common/text/encoding.h"
#include "states/host/edit.h"
#include "states/host/write.h"
#include "states/kit/file/effects.h"

static void count_line_ends(const char *text, size_t length, size_t *all, size_t *crlf)
{
    const char *end = text + length;
    for (const char *at = memchr(text, '\n', length); at; at = memchr(at + 1, '\n', (size_t)(end - at - 1))) {
        *all += 1;
        *crlf += at > text && at[-1] == '\r';
    }
}

struct document *document_from_text(struct arena *arena, const char *path, struct value *stored, unsigned flags)
{
    struct document *document = ARENA_NEW(arena, struct document);
    *document = (struct document){ .arena = arena, .path = path, .exists = true, .stored = stored };
    document->bom_length = utf8_bom_length(stored->text, stored->length);
    const char *text = stored->text + document->bom_length;
    size_t length = stored->length - document->bom_length;

    size_t ends = 0;
    size_t crlf_ends = 0;
    count_line_ends(text, length, &ends, &crlf_ends);
    document->restore_crlf = ends > 0 && crlf_ends == ends && !(flags & DOCUMENT_KEEP_CRLF);
    document->newline = crlf_ends * 2 > ends && !document->restore_crlf ? "\r\n" : "\n";
    if (!document->restore_crlf) {
        document->text = value_string_borrowed(arena, text, length);
        return document;
    }
    struct buf plain = { .arena = arena };
    for (size_t at = 0; at < length; at++) {
        if (text[at] != '\r' || text[at + 1] != '\n')
            buf_add_char(&plain, text[at]);
    }
    document->text = buf_value(&plain);
    return document;
}

int document_read(struct arena *arena, const char *path, unsigned flags, struct document **ret, struct err *err)
{
    FS_PLACE(place);
    if (fs_locate(arena, path, FS_FOLLOW, &place, err) < 0)
        return -1;
    struct value *stored = value_string(arena, "");
    if ((place.exists || !(flags & DOCUMENT_MAY_BE_MISSING)) &&
        fs_read_place(arena, &place, DOCUMENT_SIZE_MAX, &stored, err) < 0)
        return -1;
    *ret = document_from_text(arena, path, stored, flags);
    (*ret)->exists = place.exists;
    (*ret)->on_disk = stored;
    return 0;
}

int document_read_encoded(struct arena *arena, const char *path, unsigned flags, const char *encoding,
                          struct document **ret, struct err *err)
{
    struct document *raw;
    struct value *text;
    if (!encoding)
        return document_read(arena, path, flags, ret, err);
    if (document_read(arena, path, flags, &raw, err) < 0)
        return -1;
    if (encoding_decode(arena, encoding, raw->stored, &text, err) < 0)
        return err_note(err, "reading %s", path);
    *ret = document_from_text(arena, path, text, flags);
    (*ret)->exists = raw->exists;
    (*ret)->on_disk = raw->on_disk;
    (*ret)->encoding = encoding;
    return 0;
}

static struct value *current_text(const struct document *document)
{
    if (document->text)
        return document->text;
    struct buf joined = { .arena = document->arena };
    LIST_EACH (line, document->lines)
        buf_add(&joined, line->text, line->length);
    return buf_value(&joined);
}

struct value *document_text(struct document *document)
{
    document_set_text(document, current_text(document));
    return document->text;
}

void document_set_text(struct document *document, struct value *text)
{
    document->text = text;
    document->lines = NULL;
}

struct value *document_lines(struct document *document)
{
    if (document->text) {
        document->lines = diff_split_lines(document->arena, document->text->text, document->text->length);
        document->text = NULL;
    }
    return document->lines;
}

size_t line_length_without_end(const struct value *line)
{
    size_t length = line->length;
    if (length == 0 || line->text[length - 1] != '\n')
        return length;
    return length > 1 && line->text[length - 2] == '\r' ? length - 2 : length - 1;
}

struct value *document_line(struct document *document, size_t index)
{
    const struct value *line = document_lines(document)->items[index];
    return value_string_n(document->arena, line->text, line_length_without_end(line));
}

bool document_holds_at(struct document *document, size_t index, const char *text)
{
    for (const struct value *lines = document_lines(document); index < lines->length; index++) {
        size_t length = line_length_without_end(lines->items[index]);
        if (strcspn(text, "\n") != length || memcmp(text, lines->items[index]->text, length) != 0)
            return false;
        if (text[length] == '\0')
            return true;
        text += length + 1;
    }
    return false;
}

static struct value *with_end(struct arena *arena, const char *text, size_t length, const char *end)
{
    struct buf line = { .arena = arena };
    buf_add(&line, text, length);
    buf_add_text(&line, end);
    return buf_value(&line);
}

void document_insert_line(struct document *document, size_t index, const char *text)
{
    struct value *lines = document_lines(document);
    const struct value *before = index > 0 ? lines->items[index - 1] : NULL;
    if (before && line_length_without_end(before) == before->length)
        list_set(lines, index - 1, with_end(document->arena, before->text, before->length, document->newline));
    list_insert(lines, index, with_end(document->arena, text, strlen(text), document->newline));
}

void document_append_line(struct document *document, const char *text)
{
    document_insert_line(document, document_lines(document)->length, text);
}

void document_replace_line(struct document *document, size_t index, const char *text)
{
    struct value *lines = document_lines(document);
    const struct value *old = lines->items[index];
    list_set(lines, index, with_end(document->arena, text, strlen(text), old->text + line_length_without_end(old)));
}

struct value *document_bytes(struct document *document)
{
    struct value *text = current_text(document);
    if (!document->restore_crlf && document->bom_length == 0)
        return text;
    struct buf bytes = { .arena = document->arena };
    buf_add(&bytes, document->stored->text, document->bom_length);
    for (size_t at = 0; at < text->length; at++) {
        if (document->restore_crlf && text->text[at] == '\n')
            buf_add_char(&bytes, '\r');
        buf_add_char(&bytes, text->text[at]);
    }
    return buf_value(&bytes);
}

bool document_changed(struct document *document)
{
    return !value_equal(document_bytes(document), document->stored);
}

struct value *document_diff(struct document *document)
{
    return diff_texts(document->arena, document->stored, document_bytes(document), "", "");
}

struct value *document_diff_as_edited(struct document *document)
{
    struct arena *arena = document->arena;
    if (!document->lines || document->restore_crlf || document->bom_length > 0)
        return document_diff(document);
    const struct value *before = diff_split_lines(arena, document->stored->text, document->stored->length);
    const struct value *lines = diff_lines(arena, before, document->lines, "", "");
    struct buf diff = { .arena = arena };
    LIST_EACH (line, lines)
        utf8_add_repaired(&diff, line->text, line->length);
    return buf_value(&diff);
}

static int save_backup(struct host *host, const struct document *document, const char *suffix, struct err *err)
{
    FS_PLACE(place);
    const struct value *old = document->on_disk;
    if (fs_locate(host->arena, document->path, FS_FOLLOW, &place, err) < 0 || fs_need_existing(&place, "open", err) < 0)
        return -1;
    const char *path = arena_printf(host->arena, "%s%s", place.real, suffix);
    struct fs_content content = fs_content_bytes(old->text, old->length);
    struct fs_attributes wanted = fs_attributes_of(&place.status);
    wanted.optional = FS_USER | FS_GROUP | FS_MODE;
    return host_write_content(host, path, FS_NO_FOLLOW, &content, &wanted, err);
}

static int encode(struct arena *arena, struct document *document, struct value **ret, struct err *err)
{
    *ret = document_bytes(document);
    if (document->encoding && encoding_encode(arena, document->encoding, *ret, ret, err) < 0)
        return err_note(err, "writing %s", document->path);
    return 0;
}

static int save_bytes(struct host *host, struct document *document, const struct value *bytes,
                      const char *backup_suffix, struct err *err)
{
    if (!document->on_disk)
        return host_write_file(host, document->path, bytes->text, bytes->length, err);
    struct host_edit edit = { .path = document->path, .old = document->on_disk, .new = bytes };
    if (backup_suffix && document->exists) {
        if (host_edit_begin(host, &edit, err) < 0)
            return -1;
        if (save_backup(host, document, backup_suffix, err) < 0)
            return err_note(err, "backing up %s", document->path);
    }
    return host_edit_file(host, &edit, err);
}

int document_save(struct host *host, struct document *document, const char *backup_suffix, struct err *err)
{
    struct value *bytes;
    if (encode(host->arena, document, &bytes, err) < 0)
        return -1;
    return save_bytes(host, document, bytes, backup_suffix, err);
}

const char *document_backup_suffix(struct arena *arena, const struct value *backup)
{
    if (value_truthy(backup))
        return value_as_written(arena, backup);
    return NULL;
}

struct saving {
    struct document *document;
    const char *backup_suffix;
    struct effect *effect;
};

static int save_step(struct host *host, struct step *step, struct err *err)
{
    const struct saving *saving = step->data;
    struct value *bytes;
    if (encode(host->arena, saving->document, &bytes, err) < 0)
        return -1;
    saving->effect->after = file_value_of_contents(host->arena, bytes);
    return save_bytes(host, saving->document, bytes, saving->backup_suffix, err);
}

/* The backup lies beside the file that a link leads to. A file that cannot be found fails when it is saved. */
static void declare_backup(struct step *step, const struct document *document, const char *suffix)
{
    struct arena *arena = step->plan->arena;
    FS_PLACE(place);
    if (fs_locate(arena, document->path, FS_FOLLOW, &place, &(struct err){ .arena = arena }) == 0)
        step_changes_file(step, text_concat(arena, place.real, suffix, NULL), FS_NO_FOLLOW, GATE_ENTRY);
}

struct step *plan_save_document(struct plan *plan, struct document *document, const char *backup_suffix)
{
    struct saving *saving = ARENA_NEW(plan->arena, struct saving);
    struct effect *effect = effect_on_file(plan->arena, document->path, FS_FOLLOW, GATE_ENTRY);
    *saving = (struct saving){ document, backup_suffix, effect };
    if (!document->exists)
        effect->before = value_null();
    else if (document->on_disk)
        effect->before = file_value_of_contents(plan->arena, document->on_disk);
    struct step *step = plan_step(plan, effect, save_step, saving);
    if (backup_suffix && document->exists)
        declare_backup(step, document, backup_suffix);
    return step;
}
