/* Taking paths apart, joining them and normalizing them. */
#include "common/fs/path.h"

#include <ctype.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/os/environment.h"

const char *path_basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_dirname(struct arena *arena, const char *path)
{
    size_t with_slashes = (size_t)(path_basename(path) - path);
    size_t length = with_slashes;
    while (length > 0 && path[length - 1] == '/')
        length--;
    return arena_copy(arena, path, length > 0 ? length : with_slashes);
}

const char *path_join(struct arena *arena, const char *folder, const char *name)
{
    if (*name == '/' || !*folder)
        return arena_strdup(arena, name);
    return text_concat(arena, folder, text_ends_with(folder, "/") ? "" : "/", name, NULL);
}

const char *path_normal(struct arena *arena, const char *path)
{
    bool absolute = *path == '/';
    struct buf out = { .arena = arena };
    buf_add_text(&out, absolute ? "/" : "");
    size_t start = out.length;
    size_t removable = 0;
    for (const char *part = path; *part; part += strspn(part, "/")) {
        size_t length = strcspn(part, "/");
        bool up = length == 2 && text_starts_with(part, "..");
        bool stays = length == 0 || (length == 1 && *part == '.') || (up && absolute);
        if (up && removable > 0) {
            const char *slash = memrchr(out.data + start, '/', out.length - start);
            buf_set_length(&out, slash ? (size_t)(slash - out.data) : start);
            removable--;
        } else if (!stays) {
            buf_add_text(&out, out.length > start ? "/" : "");
            buf_add(&out, part, length);
            removable += up ? 0 : 1;
        }
        part += length;
    }
    return out.length > 0 ? buf_text(&out) : ".";
}

const char *path_below(const char *path, const char *folder)
{
    const char *rest = text_after(path, folder);
    if (!rest || !*rest || text_equal(folder, "/"))
        return rest;
    return *rest == '/' ? rest + 1 : NULL;
}

const char *path_expand_variables(struct arena *arena, const char *path)
{
    struct buf out = { .arena = arena };
    for (const char *dollar; (dollar = strchr(path, '$'));) {
        bool braced = dollar[1] == '{';
        const char *name = dollar + 1 + braced;
        const char *end = name;
        while (isalnum((unsigned char)*end) || *end == '_')
            end++;
        const char *value =
            braced && *end != '}' ? NULL : environment_get(arena_copy(arena, name, (size_t)(end - name)));
        buf_add(&out, path, (size_t)((value ? dollar : end) - path));
        buf_add_text(&out, value ? value : "");
        path = end + (value && braced);
    }
    buf_add_text(&out, path);
    return buf_text(&out);
}
