/*
 * A file announces its table of functions or states by leaving a pointer to it in a linker section. So a family lives
 * in one place, no central list names it, and nothing runs at start-up.
 */
#pragma once

#include "common/base/value.h"

/* A row is a struct whose first member is its name. */
struct registered_table {
    const void *rows;
    size_t count, row_size;
};

#define REGISTER_ROWS(section_name, name, rows, count)                                                                 \
    static const struct registered_table name##_registration = { rows, count, sizeof *(rows) };                        \
    __attribute__((used, section(section_name))) static const struct registered_table *const name##_pointer =          \
        &name##_registration
#define REGISTER_TABLE(section_name, table) REGISTER_ROWS(section_name, table, table, ARRAY_LENGTH(table))
#define REGISTER_ROW(section_name, row) REGISTER_ROWS(section_name, row, &(row), 1)

typedef const struct registered_table *const *registry_bound;

const void *registry_find(registry_bound start, registry_bound end, const char *name);
struct value *registry_names(registry_bound start, registry_bound end, struct arena *arena);
