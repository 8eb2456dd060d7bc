/* The names that Salt's releases have, for hosts that lack its library. */
#include <string.h>

#include "states/core/lookup.h"

#define NAME_MAX_LENGTH 128

/* Between spaces: functions of the modules that pinch has a part of, and the bare names of all other modules. */
static const char *const salt_names[NAME_BEACON + 1] = {
#include "states/core/salt_names.inc"
};

static bool is_listed(const char *names, const char *name, size_t length)
{
    char word[NAME_MAX_LENGTH + 2] = " ";
    if (!names || length > NAME_MAX_LENGTH)
        return false;
    memcpy(word + 1, name, length);
    word[length + 1] = ' ';
    return memmem(names, strlen(names), word, length + 2) != NULL;
}

bool lookup_salt_knows(enum name_kind kind, const char *name)
{
    return is_listed(salt_names[kind], name, strlen(name)) || is_listed(salt_names[kind], name, strcspn(name, "."));
}
