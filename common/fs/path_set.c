/* Looking a path and its folders up in a set. */
#include "common/fs/path_set.h"

#include <string.h>

bool path_set_covers(const struct value *set, const char *path)
{
    for (const char *end = path + strlen(path); end && end > path; end = memrchr(path, '/', (size_t)(end - path))) {
        if (dict_get_n(set, path, (size_t)(end - path)))
            return true;
    }
    return false;
}
