/* Noting which work an unsupported setting rules out, and refusing that work. */
#include "states/job/unsupported.h"

#include "common/base/text.h"
#include "common/text/glob.h"

/* Maps each message to the globs of the work that it stops. */
#define NOTES_KEY "__unsupported"

void unsupported_note(struct value *opts, const char *work, const char *message)
{
    dict_set(dict_child(opts, NOTES_KEY), message, text_words(opts->arena, work));
}

struct value *unsupported_messages(struct arena *arena, const struct value *opts)
{
    const struct value *notes = dict_get(opts, NOTES_KEY);
    return notes ? dict_keys(arena, notes) : list_new(arena);
}

int unsupported_check(const struct value *opts, const char *work, struct err *err)
{
    DICT_EACH (note, dict_get(opts, NOTES_KEY)) {
        LIST_EACH (glob, note->value) {
            if (value_text(glob) && value_text(note->key) && glob_match(glob->text, work))
                return err_set(err, "%s", note->key->text);
        }
    }
    return 0;
}
