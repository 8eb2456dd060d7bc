/* The memory that shared libraries take. */
#pragma once

/*
 * For a process that lives long. Loading reads through the symbols and relocations of every library, and through
 * start-up code that never runs again. This unmaps the libraries' read-only pages; those that are needed come back from
 * the page cache.
 */
void libraries_release_pages(void);
