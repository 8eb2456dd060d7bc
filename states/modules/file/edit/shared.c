/* Opening a file for an edit, and ending the edit with its report. */
#include "states/modules/file/edit/shared.h"

#include <string.h>

#include "states/kit/edit/missing.h"

/* An edit and its diff take some 600 bytes for each line, and more would end the whole job. */
#define EDIT_LINES_MAX 2000000

static size_t count_lines(const struct value *text)
{
    size_t count = 0;
    for (size_t at = 0; at < text->length; at++)
        count += text->text[at] == '\n';
    return count;
}

int edit_open(struct plan *plan, const char *path, unsigned flags, const char *encoding, struct document **ret,
              struct err *err)
{
    if (document_read_encoded(plan->arena, path, flags, encoding, ret, err) < 0)
        return err->errnum == ENOENT ? edit_not_found(path, err) : -1;
    if (count_lines((*ret)->stored) > EDIT_LINES_MAX)
        return err_set(err, "%s is too long to edit (the limit is %d lines)", path, EDIT_LINES_MAX);
    return 0;
}

struct value *edit_shown_diff(struct document *document, struct value *(*make_diff)(struct document *))
{
    if (memchr(document->stored->text, '\0', document->stored->length))
        return value_string(document->arena, "Replace binary file");
    return make_diff(document);
}

static struct value *shown_change(struct document *document, const struct edit_ending *ending)
{
    if (!ending->show_changes)
        return value_bool(document_changed(document));
    if (document_changed(document))
        return edit_shown_diff(document, document_diff_as_edited);
    return value_string(document->arena, "");
}

int edit_plan_ending(struct plan *plan, struct document *document, const struct edit_ending *ending)
{
    plan_comment(plan, "Changes were made");
    plan_dry_comment(plan, "Changes would be made");
    if (document_changed(document)) {
        struct step *step = plan_save_document(plan, document, ending->backup_suffix);
        dict_set(step->changes, "diff", shown_change(document, ending));
    }
    return plan_unchanged(plan, "No changes needed to be made");
}

int edit_end_call(struct call *call, struct document *document, const struct edit_ending *ending, struct value **ret,
                  struct err *err)
{
    *ret = shown_change(document, ending);
    if (ending->dry_run || !document_changed(document))
        return 0;
    return document_save(call->host, document, ending->backup_suffix, err);
}
