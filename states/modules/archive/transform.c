/* tar's --transform: sed's `s` commands, with POSIX patterns, applied to the names in an archive. */
#include <ctype.h>
#include <regex.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "states/modules/archive/unpack.h"

#define GROUPS_MAX 10

DEFINE_CLEANUP(regex_t *, regfree);

struct substitution {
    const char *pattern;
    const char *replacement;
    const char *flags;
};

/* The text up to the next delimiter that has no backslash, or NULL when there is none. */
static const char *take_field(struct arena *arena, const char **rest, char delimiter)
{
    struct buf field = { .arena = arena };
    const char *at = *rest;
    for (; *at && *at != delimiter; at++) {
        if (*at == '\\' && at[1] == delimiter)
            at++;
        else if (*at == '\\' && at[1])
            buf_add_char(&field, *at++);
        buf_add_char(&field, *at);
    }
    *rest = *at ? at + 1 : at;
    return *at ? buf_text(&field) : NULL;
}

static bool take_substitution(struct arena *arena, const char **rest, struct substitution *ret)
{
    if ((*rest)[0] != 's' || !(*rest)[1])
        return false;
    char delimiter = (*rest)[1];
    *rest += 2;
    ret->pattern = take_field(arena, rest, delimiter);
    ret->replacement = take_field(arena, rest, delimiter);
    ret->flags = arena_copy(arena, *rest, strspn(*rest, "gixrshS"));
    *rest += strlen(ret->flags);
    if (**rest && *(*rest)++ != ';')
        return false;
    /* \L, \U and their kin change case. */
    for (const char *at = ret->replacement; at && *at; at++) {
        if (*at == '\\' && isalpha((unsigned char)*++at))
            return false;
    }
    return ret->pattern && ret->replacement;
}

static void add_replacement(struct buf *out, const char *replacement, const char *name, const regmatch_t *groups)
{
    for (const char *at = replacement; *at; at++) {
        bool escaped = *at == '\\';
        at += escaped;
        if (escaped ? !isdigit((unsigned char)*at) : *at != '&') {
            buf_add_char(out, *at);
            continue;
        }
        const regmatch_t *group = &groups[escaped ? *at - '0' : 0];
        if (group->rm_so >= 0)
            buf_add(out, name + group->rm_so, (size_t)(group->rm_eo - group->rm_so));
    }
}

static bool substitute(struct arena *arena, const struct substitution *how, const char **name)
{
    regex_t storage;
    int flags = 0;
    if (strchr(how->flags, 'x'))
        flags |= REG_EXTENDED;
    if (strchr(how->flags, 'i'))
        flags |= REG_ICASE;
    if (regcomp(&storage, how->pattern, flags) != 0)
        return false;
    AUTO(regfree) regex_t *pattern = &storage;
    struct buf out = { .arena = arena };
    const char *rest = *name;
    regmatch_t groups[GROUPS_MAX];
    while (*rest && regexec(pattern, rest, GROUPS_MAX, groups, rest == *name ? 0 : REG_NOTBOL) == 0) {
        buf_add(&out, rest, (size_t)groups[0].rm_so);
        add_replacement(&out, how->replacement, rest, groups);
        rest += groups[0].rm_eo;
        if (!strchr(how->flags, 'g'))
            break;
        if (groups[0].rm_so == groups[0].rm_eo && *rest)
            buf_add_char(&out, *rest++);
    }
    buf_add_text(&out, rest);
    *name = buf_text(&out);
    return true;
}

int unpacking_transform(struct arena *arena, const struct unpacking *unpacking, bool is_link_target, const char **name,
                        struct err *err)
{
    LIST_EACH (script, unpacking->transforms) {
        for (const char *rest = script->text; *rest;) {
            struct substitution how;
            if (!take_substitution(arena, &rest, &how) ||
                (!(is_link_target && strchr(how.flags, 'S')) && !substitute(arena, &how, name)))
                return err_set_kind(err, ERR_USAGE,
                                    "Cannot use the transform '%s': it must be s/PATTERN/TEXT/ with any of the flags "
                                    "g, i, x and S, and change no case",
                                    script->text);
        }
    }
    return 0;
}
