/*
 * A text file opened for editing, for every state that changes lines of a file that it does not own.
 *
 * Edits see a clean file: no byte order mark, and LF where the whole file has CRLF. Saving puts both back. All other
 * bytes pass through, whatever their encoding, and in a file of mixed endings each line keeps its own.
 */
#pragma once

#include "states/core/plan.h"

#define DOCUMENT_SIZE_MAX ((size_t)64 << 20)

enum document_flags {
    DOCUMENT_MAY_BE_MISSING = 1 << 0, /* then it is empty, and `exists` is false */
    DOCUMENT_KEEP_CRLF = 1 << 1,      /* for an edit that is about carriage returns */
};

struct document {
    struct arena *arena;
    const char *path;
    bool exists;
    struct value *stored; /* the bytes that were read; with an `encoding`, as UTF-8 */
    const char *encoding;
    const struct value *on_disk; /* what saving expects to replace; NULL when the text is not from the file */

    size_t bom_length;
    bool restore_crlf;
    const char *newline; /* for added lines: the one that most lines have */

    /* The content is held in one of these forms, whichever was last asked for. */
    struct value *text;
    struct value *lines;
};

int document_read(struct arena *arena, const char *path, unsigned flags, struct document **ret, struct err *err);
/* The same for a file in another encoding. NULL asks for none. */
int document_read_encoded(struct arena *arena, const char *path, unsigned flags, const char *encoding,
                          struct document **ret, struct err *err);
struct document *document_from_text(struct arena *arena, const char *path, struct value *stored, unsigned flags);

struct value *document_text(struct document *document);
void document_set_text(struct document *document, struct value *text);

/* The lines with their ends. Changing the list changes the document. */
struct value *document_lines(struct document *document);
/* A line without its end. */
struct value *document_line(struct document *document, size_t index);
size_t line_length_without_end(const struct value *line);
/* Whether the lines from `index` on are those of `text`. */
bool document_holds_at(struct document *document, size_t index, const char *text);

/* `text` has no end of line. A replaced line keeps the end that it had. */
void document_insert_line(struct document *document, size_t index, const char *text);
void document_append_line(struct document *document, const char *text);
void document_replace_line(struct document *document, size_t index, const char *text);

/* The bytes that saving would write. */
struct value *document_bytes(struct document *document);
bool document_changed(struct document *document);
/* From what was read to what would be written. */
struct value *document_diff(struct document *document);
/* The same, except that several lines that were added as one count as one, as in Salt's file.line and file.replace. */
struct value *document_diff_as_edited(struct document *document);

/* `backup_suffix`, unless NULL, names a copy of the old content beside the file, with the file's owner and mode. */
int document_save(struct host *host, struct document *document, const char *backup_suffix, struct err *err);
/* The suffix that a `backup` argument asks for. */
const char *document_backup_suffix(struct arena *arena, const struct value *backup);
struct step *plan_save_document(struct plan *plan, struct document *document, const char *backup_suffix);
