/* Prints "SECTION TABLE NAME" for each row that the objects linked with it register. Tables count in link order. */
#include <stdio.h>

#include "common/base/registry.h"

/* The linker provides the sections' bounds under these names. */
extern const struct registered_table *const states_start[] __asm__("__start_pinch_states") __attribute__((weak));
extern const struct registered_table *const states_end[] __asm__("__stop_pinch_states") __attribute__((weak));
extern const struct registered_table *const functions_start[] __asm__("__start_pinch_functions") __attribute__((weak));
extern const struct registered_table *const functions_end[] __asm__("__stop_pinch_functions") __attribute__((weak));
extern const struct registered_table *const kinds_start[] __asm__("__start_pinch_kinds") __attribute__((weak));
extern const struct registered_table *const kinds_end[] __asm__("__stop_pinch_kinds") __attribute__((weak));

static void print_rows(const char *section, registry_bound start, registry_bound end)
{
    for (registry_bound table = start; table != end; table++) {
        for (size_t index = 0; index < (*table)->count; index++) {
            const char *const *name = (const void *)((const char *)(*table)->rows + index * (*table)->row_size);
            printf("%s %td %s\n", section, table - start, *name);
        }
    }
}

int main(void)
{
    print_rows("pinch_states", states_start, states_end);
    print_rows("pinch_functions", functions_start, functions_end);
    print_rows("pinch_kinds", kinds_start, kinds_end);
    return 0;
}
