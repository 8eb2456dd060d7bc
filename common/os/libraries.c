/* Giving back the resident pages of shared libraries. */
#include "common/os/libraries.h"

#include <link.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static int release_pages(struct dl_phdr_info *library, size_t size, void *unused)
{
    /* The program itself has no name here. Its pages stay, since they may hold a debugger's breakpoints. */
    if (!*library->dlpi_name)
        return 0;
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (size_t index = 0; index < library->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[index];
        uintptr_t start = library->dlpi_addr + segment->p_vaddr;
        uintptr_t first = (start + page - 1) / page * page;
        uintptr_t end = (start + segment->p_filesz) / page * page;
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && first < end)
            madvise((void *)first, end - first, MADV_DONTNEED);
    }
    return 0;
}

void libraries_release_pages(void)
{
    dl_iterate_phdr(release_pages, NULL);
}
