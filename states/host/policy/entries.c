/* Entries as text, paths and free globs. entry_names.c has those that name functions and modules. */
#include "states/host/policy/entries.h"

#include <sys/stat.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/base/utf8.h"
#include "common/fs/path.h"
#include "common/proc/proc.h"

static const struct {
    uint32_t first;
    uint32_t last;
    const char *what;
} stray_characters[] = {
    { 0x0000, 0x001F, "a control character" },    { 0x007F, 0x009F, "a control character" },
    { 0x00A0, 0x00A0, "a no-break space" },       { 0x00AB, 0x00AB, "a typographic quote" },
    { 0x00AD, 0x00AD, "an invisible character" }, { 0x00B4, 0x00B4, "a typographic quote" },
    { 0x00BB, 0x00BB, "a typographic quote" },    { 0x180E, 0x180E, "an invisible character" },
    { 0x2000, 0x200A, "a typographic space" },    { 0x200B, 0x200F, "an invisible character" },
    { 0x2010, 0x2015, "a typographic dash" },     { 0x2018, 0x201F, "a typographic quote" },
    { 0x2022, 0x2027, "a typographic mark" },     { 0x2028, 0x202E, "an invisible character" },
    { 0x202F, 0x202F, "a no-break space" },       { 0x2032, 0x203A, "a typographic quote" },
    { 0x2044, 0x2044, "a typographic slash" },    { 0x204E, 0x204E, "a typographic asterisk" },
    { 0x205F, 0x205F, "a typographic space" },    { 0x2060, 0x206F, "an invisible character" },
    { 0x2212, 0x2212, "a typographic dash" },     { 0x2215, 0x2215, "a typographic slash" },
    { 0x2217, 0x2217, "a typographic asterisk" }, { 0x3000, 0x3002, "a full-width space or stop" },
    { 0xFE00, 0xFE0F, "an invisible character" }, { 0xFEFF, 0xFEFF, "an invisible character" },
    { 0xFF01, 0xFF5E, "a full-width character" }, { 0xFFFD, 0xFFFD, "a character that was lost in a conversion" },
};

/* Describes it, or gives NULL. */
static const char *first_stray(struct arena *arena, const struct value *text)
{
    for (size_t offset = 0; offset < text->length;) {
        uint32_t character = utf8_next(text->text, text->length, &offset);
        for (size_t index = 0; index < ARRAY_LENGTH(stray_characters); index++) {
            if (character >= stray_characters[index].first && character <= stray_characters[index].last)
                return arena_printf(arena, "%s (U+%04X)", stray_characters[index].what, character);
        }
    }
    return NULL;
}

int entries_explain_failure(const struct value *file, struct err *err)
{
    struct arena *arena = err->arena;
    size_t mark = utf8_bom_length(file->text, file->length);
    const struct value *lines = text_lines(arena, file->text + mark, file->length - mark);
    LIST_EACH (line, lines) {
        const char *stray = first_stray(arena, value_string_n(arena, line->text, strcspn(line->text, "#\t")));
        if (stray)
            return err_set(err, "%s; line %zu holds %s", err->text, line_index + 1, stray);
    }
    return -1;
}

int entry_check_text(const struct value *entry, struct err *err)
{
    if (entry->type != V_STRING)
        return err_set(err, "%s is not text", value_repr(err->arena, entry));
    if (entry->length == 0)
        return err_set(err, "an entry is empty");
    const char *stray = first_stray(err->arena, entry);
    if (stray)
        return err_set(err, "%s holds %s; type the entry anew", value_repr(err->arena, entry), stray);
    if (entry->text[0] == ' ' || entry->text[entry->length - 1] == ' ')
        return err_set(err, "'%s' starts or ends with a space", entry->text);
    return 0;
}

bool entry_is_slip_of(const char *typed, const char *meant)
{
    while (*typed && *typed == *meant) {
        typed++;
        meant++;
    }
    if (!*typed || !*meant)
        return strlen(typed) + strlen(meant) == 1;
    bool swapped = typed[0] == meant[1] && typed[1] == meant[0] && text_equal(typed + 2, meant + 2);
    return swapped || text_equal(typed + 1, meant) || text_equal(typed, meant + 1) || text_equal(typed + 1, meant + 1);
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* What a path that is not there more likely means than a file of that name. */
static const char *path_fault(const char *path)
{
    if (strstr(path, " - ") || strstr(path, " -/"))
        return "holds the next item, which is indented too far";
    if (strstr(path, " /") || strstr(path, ",/") || strstr(path, ";/") || strstr(path, ":/") || strstr(path, ", "))
        return "holds several paths, which each need an item";
    if (strchr(",;:'`", path[strlen(path) - 1]) || strchr(path, '"'))
        return "has stray punctuation";
    if (strpbrk(path, "${\\"))
        return "holds a variable, braces or an escape, which nothing expands";
    return NULL;
}

/* The start of the path in lower case, when that exists and the start as given does not. */
static const char *path_in_other_case(struct arena *arena, const char *path)
{
    const char *folder = "/";
    const struct value *names = text_split(arena, path + 1, "/");
    LIST_EACH (name, names) {
        const char *given = path_join(arena, folder, name->text);
        if (!exists(given)) {
            const char *lower = path_join(arena, folder, text_lower(arena, name->text));
            return exists(lower) ? lower : NULL;
        }
        folder = given;
    }
    return NULL;
}

/* Only a suspect path is looked at, since it may lie on a mount that does not answer. */
int entry_check_path(const struct value *entry, struct err *err)
{
    if (!value_is(entry, V_STRING) || entry->text[0] != '/' || strlen(entry->text) != entry->length) {
        if (entry_check_text(entry, err) < 0)
            return -1;
        return err_set(err, "'%s' is not an absolute path", entry->text);
    }
    const char *path = entry->text;
    const char *fault = path_fault(path);
    bool is_odd = fault || first_stray(err->arena, entry) || text_ends_with(path, " ");
    if (is_odd && exists(path))
        return 0;
    if (entry_check_text(entry, err) < 0)
        return -1;
    if (fault)
        return err_set(err, "'%s' %s (if that is really its name, write ? for the odd character)", path, fault);
    if (text_equal(path, text_lower(err->arena, path)))
        return 0;
    const char *meant = path_in_other_case(err->arena, path);
    if (meant)
        return err_set(err, "'%s' has the wrong case: there is only %s", path, meant);
    return 0;
}

int entry_check_glob(const struct value *entry, struct err *err)
{
    if (entry_check_text(entry, err) < 0)
        return -1;
    const char *glob = entry->text;
    if (strstr(glob, ", ") || strstr(glob, "*,") || strstr(glob, ",*") || text_ends_with(glob, ","))
        return err_set(err, "'%s' holds several patterns, which each need an item (for a real comma, write [,])", glob);
    if (*glob == '-')
        return err_set(err, "'%s' starts with a dash: a list's dash needs a space after it", glob);
    const char *program = arena_copy(err->arena, glob, strcspn(glob, " "));
    const char *lower = text_lower(err->arena, program);
    if (strchr(glob, ' ') && !text_equal(lower, program) && !proc_which(err->arena, program) &&
        proc_which(err->arena, lower))
        return err_set(err, "'%s' has the wrong case: the program is %s", glob, lower);
    return 0;
}
