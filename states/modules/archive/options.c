/* The `options` of archive.extracted, which in Salt go to the tar or unzip command. */
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/text/shell.h"
#include "states/modules/archive/unpack.h"

/* These choose the compression or the output, ask for what happens anyway, or only bear on making an archive. */
#define IDLE_TAR_LETTERS "xvfzjJaZpU"
#define IDLE_ZIP_LETTERS "oq"
#define IDLE_TAR_OPTIONS                                                                                               \
    "--extract --verbose --gzip --gunzip --ungzip --bzip2 --xz --lzma --lzip --lzop --zstd --uncompress "              \
    "--auto-compress --overwrite --overwrite-dir --unlink-first --same-owner --wildcards --same-permissions "          \
    "--preserve-permissions --delay-directory-restore --no-xattrs --no-acls --no-selinux"
#define IDLE_TAR_OPTIONS_WITH_VALUE "--use-compress-program -I --warning --owner --group --mode"
#define TAR_OPTIONS_WITH_VALUE "--exclude --transform --xform --directory -C " IDLE_TAR_OPTIONS_WITH_VALUE

static bool is_among(struct arena *arena, const char *word, const char *words)
{
    return list_contains_text(text_words(arena, words), word);
}

static bool take_tar_letter(struct unpacking *unpacking, char letter)
{
    if (letter == 'o')
        unpacking->keep_owner = false;
    else if (letter == 'm')
        unpacking->keep_times = false;
    else if (letter == 'k')
        unpacking->spares = SPARE_ALL;
    else
        return strchr(IDLE_TAR_LETTERS, letter);
    return true;
}

static bool take_zip_letter(struct unpacking *unpacking, char letter)
{
    if (letter == 'j')
        unpacking->junk_paths = true;
    else if (letter == 'n')
        unpacking->spares = SPARE_ALL;
    else if (letter == 'u')
        unpacking->spares = SPARE_NEWER;
    else
        return strchr(IDLE_ZIP_LETTERS, letter);
    return true;
}

static bool take_letter(struct unpacking *unpacking, char letter)
{
    if (unpacking->kind == ARCHIVE_TAR)
        return take_tar_letter(unpacking, letter);
    return take_zip_letter(unpacking, letter);
}

static bool take_letters(struct unpacking *unpacking, const char *letters)
{
    for (; *letters; letters++) {
        if (!take_letter(unpacking, *letters))
            return false;
    }
    return true;
}

static bool is_strip_option(const char *name)
{
    return strlen(name) >= strlen("--strip") && text_starts_with("--strip-components", name);
}

static bool take_option_with_value(struct arena *arena, struct unpacking *unpacking, const char *name,
                                   const char *value)
{
    if (is_strip_option(name))
        return text_to_int(value, 10, &unpacking->strip_components) && unpacking->strip_components >= 0;
    if (is_among(arena, name, "--directory -C"))
        return text_equal(path_normal(arena, path_join(arena, unpacking->target, value)),
                          path_normal(arena, unpacking->target));
    if (text_equal(name, "--exclude"))
        list_add_string(unpacking->excludes, value);
    else if (is_among(arena, name, "--transform --xform"))
        list_add_string(unpacking->transforms, value);
    return true;
}

static bool take_long_option(struct arena *arena, struct unpacking *unpacking, const char *name)
{
    if (text_equal(name, "--no-same-owner"))
        unpacking->keep_owner = false;
    else if (text_equal(name, "--numeric-owner"))
        unpacking->numeric_owner = true;
    else if (text_equal(name, "--no-same-permissions"))
        unpacking->keep_mode = false;
    else if (text_equal(name, "--touch"))
        unpacking->keep_times = false;
    else if (is_among(arena, name, "--skip-old-files --keep-old-files"))
        unpacking->spares = SPARE_ALL;
    else if (text_equal(name, "--keep-newer-files"))
        unpacking->spares = SPARE_NEWER;
    else if (text_equal(name, "--no-overwrite-dir"))
        unpacking->spares = SPARE_FOLDERS;
    else if (text_equal(name, "--no-anchored"))
        unpacking->unanchored = true;
    else
        return is_among(arena, name, IDLE_TAR_OPTIONS);
    return true;
}

/* Moves `*index` on when the next word is the option's value. */
static bool take_tar_word(struct arena *arena, struct unpacking *unpacking, const struct value *words, size_t *index)
{
    const char *word = words->items[*index]->text;
    const char *name = arena_copy(arena, word, strcspn(word, "="));
    if (is_strip_option(name) || is_among(arena, name, TAR_OPTIONS_WITH_VALUE)) {
        const char *value;
        if (strchr(word, '='))
            value = strchr(word, '=') + 1;
        else
            value = value_text(list_at(words, ++*index));
        return value && take_option_with_value(arena, unpacking, name, value);
    }
    if (text_starts_with(word, "--"))
        return take_long_option(arena, unpacking, word);
    if (word[0] == '-' || (*index == 0 && !strchr(word, '/')))
        return take_letters(unpacking, word + (word[0] == '-'));
    list_add(unpacking->members, value_string_n(arena, word, strlen(word) - text_ends_with(word, "/")));
    return true;
}

int unpacking_take_options(struct arena *arena, struct unpacking *unpacking, const char *options, struct err *err)
{
    struct value *words;
    if (shell_split(arena, options, &words, err) < 0)
        return err_note(err, "reading the options");
    unpacking->as_command = true;
    unpacking->keep_times = true;
    unpacking->members = list_new(arena);
    unpacking->excludes = list_new(arena);
    unpacking->transforms = list_new(arena);
    for (size_t index = 0; index < words->length; index++) {
        const char *word = words->items[index]->text;
        bool known;
        if (unpacking->kind == ARCHIVE_TAR)
            known = take_tar_word(arena, unpacking, words, &index);
        else
            known = take_letters(unpacking, word + (word[0] == '-'));
        if (!known)
            return err_set_kind(err, ERR_UNAVAILABLE, "archive.extracted does not support the option '%s'", word);
    }
    return 0;
}
