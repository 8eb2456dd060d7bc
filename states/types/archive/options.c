/* The `options` of archive.extracted, which in Salt go to the tar or unzip command. */
#include "common/shell.h"
#include "common/text.h"
#include "states/types/archive/unpack.h"

/* These choose the compression or the output, or ask for what happens anyway. */
#define IDLE_TAR_LETTERS "xvfzjJaZp"
#define IDLE_ZIP_LETTERS "oq"
static const char *const idle_tar_options[] = {
    "--extract",
    "--verbose",
    "--gzip",
    "--gunzip",
    "--ungzip",
    "--bzip2",
    "--xz",
    "--lzma",
    "--lzip",
    "--lzop",
    "--zstd",
    "--uncompress",
    "--auto-compress",
    "--overwrite",
    "--same-owner",
    "--wildcards",
    "--same-permissions",
    "--preserve-permissions",
};

static bool is_idle_tar_option(const char *word)
{
    for (size_t index = 0; index < ARRAY_LENGTH(idle_tar_options); index++) {
        if (text_equal(word, idle_tar_options[index]))
            return true;
    }
    return false;
}

static bool take_letters(struct unpacking *unpacking, const char *letters)
{
    bool tar = unpacking->kind == ARCHIVE_TAR;
    for (; *letters; letters++) {
        if (tar && *letters == 'o')
            unpacking->keep_owner = false;
        else if (!tar && *letters == 'j')
            unpacking->junk_paths = true;
        else if (!strchr(tar ? IDLE_TAR_LETTERS : IDLE_ZIP_LETTERS, *letters))
            return false;
    }
    return true;
}

static bool takes_value(const char *name)
{
    return text_equal(name, "--exclude") ||
           (strlen(name) >= strlen("--strip") && text_starts_with("--strip-components", name));
}

static bool take_long_option(struct unpacking *unpacking, const char *name, const char *value)
{
    if (text_equal(name, "--exclude") && value)
        list_add_string(unpacking->excludes, value);
    else if (takes_value(name))
        return value && text_to_int(value, 10, &unpacking->strip_components) && unpacking->strip_components >= 0;
    else if (text_equal(name, "--no-same-owner"))
        unpacking->keep_owner = false;
    else if (text_equal(name, "--no-same-permissions"))
        unpacking->keep_mode = false;
    else
        return is_idle_tar_option(name);
    return true;
}

int unpacking_take_options(struct arena *arena, struct unpacking *unpacking, const char *options, struct err *err)
{
    struct value *words;
    if (shell_split(arena, options, &words, err) < 0)
        return err_note(err, "reading the options");
    unpacking->as_command = true;
    unpacking->members = list_new(arena);
    unpacking->excludes = list_new(arena);
    for (size_t index = 0; index < words->length; index++) {
        const char *word = words->items[index]->text;
        bool known = false;
        if (text_starts_with(word, "--") && unpacking->kind == ARCHIVE_TAR) {
            const char *name = arena_copy(arena, word, strcspn(word, "="));
            const char *value = strchr(word, '=') ? strchr(word, '=') + 1 : NULL;
            if (!value && takes_value(name))
                value = value_text(list_at(words, ++index));
            known = take_long_option(unpacking, name, value);
        } else if (word[0] == '-' || (index == 0 && !strchr(word, '/'))) {
            known = take_letters(unpacking, word + (word[0] == '-'));
        } else if (unpacking->kind == ARCHIVE_TAR) {
            list_add(unpacking->members, value_string_n(arena, word, strlen(word) - text_ends_with(word, "/")));
            known = true;
        }
        if (!known)
            return err_set_kind(err, ERR_UNAVAILABLE, "archive.extracted does not support the option '%s'", word);
    }
    return 0;
}
