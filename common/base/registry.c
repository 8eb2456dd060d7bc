/* Finding rows by name in the tables that a linker section collects. */
#include "common/base/registry.h"

#include <string.h>

#define RECENT_COUNT 64

/* A run asks for the same few names again and again, out of hundreds. */
static struct recent {
    registry_bound start;
    const char *const *row;
} recents[RECENT_COUNT];

static const char *const *row_at(const struct registered_table *table, size_t index)
{
    return (const void *)((const char *)table->rows + index * table->row_size);
}

static const char *const *search(registry_bound start, registry_bound end, const char *name)
{
    for (registry_bound table = start; table != end; table++) {
        for (size_t index = 0; index < (*table)->count; index++) {
            const char *const *row = row_at(*table, index);
            if (**row == *name && strcmp(*row, name) == 0)
                return row;
        }
    }
    return NULL;
}

const void *registry_find(registry_bound start, registry_bound end, const char *name)
{
    struct recent *recent = &recents[dict_hash_text(name) % RECENT_COUNT];
    if (recent->start == start && recent->row && strcmp(*recent->row, name) == 0)
        return recent->row;
    const char *const *row = search(start, end, name);
    if (row)
        *recent = (struct recent){ start, row };
    return row;
}

struct value *registry_names(registry_bound start, registry_bound end, struct arena *arena)
{
    struct value *names = list_new(arena);
    for (registry_bound table = start; table != end; table++) {
        for (size_t index = 0; index < (*table)->count; index++)
            list_add_string(names, *row_at(*table, index));
    }
    list_sort(names);
    return names;
}
