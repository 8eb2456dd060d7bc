/* Finding what the modules have registered about themselves. */
#include "states/job/module.h"

#include <string.h>
#include <unistd.h>

#define MODULE_NAME_MAX 64

/* The linker provides the section's bounds under these names. */
extern const struct registered_table *const modules_start[] __asm__("__start_pinch_modules") __attribute__((weak));
extern const struct registered_table *const modules_end[] __asm__("__stop_pinch_modules") __attribute__((weak));

const struct module *module_of_name(const char *name)
{
    char module[MODULE_NAME_MAX] = "";
    size_t length = strcspn(name, ".");
    if (length >= sizeof module)
        return NULL;
    memcpy(module, name, length);
    return registry_find(modules_start, modules_end, module);
}

struct value *modules_by_file(struct arena *arena)
{
    const struct value *names = registry_names(modules_start, modules_end, arena);
    struct value *modules = dict_new(arena);
    LIST_EACH (name, names) {
        const struct module *module = module_of_name(name->text);
        MODULE_EACH_FILE (file, module) {
            if (!file->is_only_reported)
                dict_set(modules, file->name, name);
        }
    }
    return modules;
}

bool module_file_has_marker(const struct module_file *file)
{
    return !file->marker || access(file->marker, F_OK) == 0;
}
