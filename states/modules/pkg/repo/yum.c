/* The repository provider for dnf and yum, which edits the sections of .repo files. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/kit/file/steps.h"
#include "states/modules/pkg/repo/repo.h"

#define REPO_FOLDER "/etc/yum.repos.d"

/* A repository has one of these. */
static const char *const locators[] = { "baseurl", "mirrorlist", "metalink" };

struct section {
    struct document *file;
    const char *name;
    size_t first; /* the line of its heading */
    size_t end;   /* the line after its last */
};

static const char *heading_at(struct document *file, size_t index)
{
    const char *line = text_strip_end(file->arena, document_line(file, index)->text);
    if (*line != '[' || !text_ends_with(line, "]"))
        return NULL;
    return arena_copy(file->arena, line + 1, strlen(line) - 2);
}

/* Moves on to the next one. Start with `end` at 0. */
static bool next_section(struct section *section)
{
    size_t count = document_lines(section->file)->length;
    section->first = section->end;
    while (section->first < count && !heading_at(section->file, section->first))
        section->first++;
    if (section->first == count)
        return false;
    section->name = heading_at(section->file, section->first);
    section->end = section->first + 1;
    while (section->end < count && !heading_at(section->file, section->end))
        section->end++;
    return true;
}

/* NULL for a line that starts no setting. */
static const char *key_of(struct arena *arena, const char *line)
{
    if (strchr("#; \t", *line) || !strchr(line, '='))
        return NULL;
    return text_lower(arena, text_strip(arena, arena_copy(arena, line, strcspn(line, "="))));
}

static struct value *describe(const struct section *section)
{
    struct arena *arena = section->file->arena;
    struct value *settings = dict_new(arena);
    const char *last = NULL;
    for (size_t index = section->first + 1; index < section->end; index++) {
        const char *line = document_line(section->file, index)->text;
        const char *text = text_strip(arena, line);
        if (key_of(arena, line))
            dict_set_string(settings, last = key_of(arena, line), text_strip(arena, strchr(line, '=') + 1));
        else if (*text == '#')
            list_add_string(dict_child_list(settings, "comments"), text + strspn(text, "# "));
        else if (*text && *text != ';' && last && dict_text(settings, last, NULL))
            dict_set(settings, last, value_printf(arena, "%s\n%s", dict_text(settings, last, ""), text));
    }
    return settings;
}

/* Sections as objects, by name. */
static int read_sections(struct arena *arena, struct value **ret, struct err *err)
{
    struct value *names = NULL;
    *ret = dict_new(arena);
    if (fs_list_folder(arena, REPO_FOLDER, &names, err) < 0 && err->kind != ERR_MISSING)
        return -1;
    LIST_EACH (name, names) {
        struct section section = { 0 };
        if (!text_ends_with(name->text, ".repo"))
            continue;
        if (document_read(arena, path_join(arena, REPO_FOLDER, name->text), DOCUMENT_MAY_BE_MISSING, &section.file,
                          err) < 0)
            return -1;
        while (next_section(&section)) {
            struct section *kept = ARENA_NEW(arena, struct section);
            *kept = section;
            dict_set(*ret, section.name, value_object(arena, NULL, kept));
        }
    }
    return 0;
}

static void remove_line(struct section *section, size_t index)
{
    list_remove(document_lines(section->file), index);
    section->end--;
}

/* Null removes the setting. */
static void set_setting(struct section *section, const char *key, const struct value *value)
{
    struct document *file = section->file;
    size_t place = section->first + 1;
    bool found = false;
    for (size_t index = place; index < section->end && !found; index++) {
        const char *line = document_line(file, index)->text;
        found = text_equal(key_of(file->arena, line), key);
        if (found || (*line && *line != '#'))
            place = index + !found;
    }
    for (; found; found = place < section->end && strspn(document_line(file, place)->text, " \t") > 0)
        remove_line(section, place);
    if (!value_text(value))
        return;
    const struct value *lines = text_lines(file->arena, value->text, value->length);
    LIST_EACH (line, lines) {
        const char *start = line_index == 0 ? arena_printf(file->arena, "%s=", key) : " ";
        document_insert_line(file, place++, arena_printf(file->arena, "%s%s", start, line->text));
        section->end++;
    }
}

static void set_comments(struct section *section, const struct value *comments)
{
    size_t place = section->first + 1;
    for (size_t index = place; index < section->end;) {
        const char *line = document_line(section->file, index)->text;
        if (*line == '#') {
            remove_line(section, index);
            continue;
        }
        index++;
        if (*line)
            place = index;
    }
    LIST_EACH (comment, comments) {
        document_insert_line(section->file, place++, arena_printf(section->file->arena, "# %s", comment->text));
        section->end++;
    }
}

static struct value *setting_text(struct arena *arena, const struct value *value)
{
    if (value_is(value, V_BOOL))
        return value_string(arena, value->boolean ? "1" : "0");
    const char *text = value_is(value, V_LIST) ? text_join(arena, value, "\n") : value_str(arena, value);
    if (value_is_none(value) || !*text)
        return value_null();
    return value_string(arena, text_strip(arena, text));
}

/* Returns how many locators they have. */
static int wanted_settings(struct arena *arena, const struct repo_args *args, struct value **ret, struct err *err)
{
    *ret = dict_new(arena);
    DICT_EACH (setting, args->settings)
        dict_set(*ret, text_lower(arena, value_str(arena, setting->key)), setting_text(arena, setting->value));
    dict_set_string(*ret, "name", args->humanname ? args->humanname : args->name);
    dict_set_string(*ret, "enabled", repo_is_enabled(args) ? "1" : "0");
    size_t given = 0;
    for (size_t index = 0; index < ARRAY_LENGTH(locators); index++)
        given += dict_text(*ret, locators[index], NULL) != NULL;
    if (given > 1)
        return err_set(err, "One and only one of baseurl, mirrorlist, metalink can be used");
    for (size_t index = 0; given > 0 && index < ARRAY_LENGTH(locators); index++) {
        if (!dict_get(*ret, locators[index]))
            dict_set(*ret, locators[index], value_null());
    }
    return (int)given;
}

static int new_section(struct plan *plan, const char *name, struct section *ret, struct err *err)
{
    if (!*name || strpbrk(name, "/[]" TEXT_WHITESPACE))
        return err_set_kind(err, ERR_USAGE, "'%s' is not a valid name for a repository", name);
    const char *path = arena_printf(plan->arena, REPO_FOLDER "/%s.repo", name);
    if (document_read(plan->arena, path, DOCUMENT_MAY_BE_MISSING, &ret->file, err) < 0)
        return -1;
    ret->first = document_lines(ret->file)->length;
    ret->end = ret->first + 2;
    document_append_line(ret->file, arena_printf(plan->arena, "[%s]", name));
    document_append_line(ret->file, "");
    return 0;
}

static struct value *comment_lines(struct arena *arena, const struct value *comments)
{
    const char *joined = text_join(arena, comments, "\n");
    struct value *lines = text_lines(arena, joined, strlen(joined));
    LIST_EACH (line, lines)
        list_set(lines, line_index, value_string(arena, text_strip(arena, line->text + strspn(line->text, "# "))));
    return lines;
}

static int yum_plan_repo(struct plan *plan, const struct repo_args *args, struct repo_change *ret, struct err *err)
{
    struct value *sections;
    struct value *wanted;
    int located = wanted_settings(plan->arena, args, &wanted, err);
    if (located < 0 || read_sections(plan->arena, &sections, err) < 0)
        return -1;
    const struct value *known = dict_get(sections, args->name);
    struct section section = known ? *(struct section *)known->object : (struct section){ 0 };
    if (!known && !located)
        return err_set(err, "The repo does not exist and needs to be created, but none of baseurl, mirrorlist, "
                            "metalink was given");
    if (!known && new_section(plan, args->name, &section, err) < 0)
        return -1;
    ret->before = known ? describe(&section) : NULL;
    DICT_EACH (setting, wanted) {
        const char *key = setting->key->text;
        const char *current = dict_text(ret->before, key, NULL);
        /* dnf takes a repository as enabled unless it says otherwise. */
        if (!current && known && text_equal(key, "enabled"))
            current = "1";
        if (!text_equal(current, value_text(setting->value)))
            set_setting(&section, key, setting->value);
    }
    const struct value *comments = comment_lines(plan->arena, args->comments);
    if (comments->length > 0 && !value_equal(comments, dict_get(describe(&section), "comments")))
        set_comments(&section, comments);
    ret->after = describe(&section);
    if (document_changed(section.file))
        plan_save_document(plan, section.file, NULL);
    return 0;
}

static int yum_plan_repo_removal(struct plan *plan, const struct repo_args *args, struct err *err)
{
    struct value *sections;
    if (read_sections(plan->arena, &sections, err) < 0)
        return -1;
    const struct value *known = dict_get(sections, args->name);
    if (!known)
        return 0;
    struct section *section = known->object;
    while (section->end > section->first)
        remove_line(section, section->first);
    if (next_section(&(struct section){ .file = section->file }))
        plan_save_document(plan, section->file, NULL);
    else
        plan_remove(plan, section->file->path);
    return 0;
}

static int yum_describe_repos(struct arena *arena, const char *name, struct value **ret, struct err *err)
{
    if (read_sections(arena, ret, err) < 0)
        return -1;
    DICT_EACH (entry, *ret) {
        const struct section *section = entry->value->object;
        entry->value = describe(section);
        if (!name)
            dict_set_string(entry->value, "file", section->file->path);
    }
    if (name)
        *ret = dict_child(*ret, name);
    return 0;
}

const struct repo_provider yum_repos = {
    .plan = yum_plan_repo,
    .plan_removal = yum_plan_repo_removal,
    .describe = yum_describe_repos,
};
