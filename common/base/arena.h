/*
 * Arenas hold values and strings; nothing in one is freed by itself. They form trees: a job has a root, and a render
 * or a state has a scratch arena below it. Allocation never returns NULL: past the tree's cap the process ends.
 * An arena tree belongs to one thread.
 */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "common/base/cleanup.h"

#define ARENA_DEFAULT_CAP ((size_t)2 << 30)
/* The exit status of a process that ran out of memory, so that its parent can name the cause. */
#define ARENA_EXIT_STATUS 71

struct arena;

struct arena *arena_new(void);
struct arena *arena_scratch(struct arena *parent);

/* Frees the arena and all below it. A scratch arena that is pinned stays until its parent goes. */
void arena_free(struct arena *arena);
DEFINE_CLEANUP(struct arena *, arena_free);
#define AUTO_ARENA AUTO(arena_free)

/* Makes `arena` live as long as `holder`, in the same tree. Containers call this when they store a value. */
void arena_pin(struct arena *arena, const struct arena *holder);

/* The count, like the cap, covers the whole tree. */
size_t arena_used(const struct arena *arena);

/* Zeroed memory, aligned for any value that pinch stores (8 bytes). */
__attribute__((returns_nonnull)) void *arena_zero(struct arena *arena, size_t size);
__attribute__((returns_nonnull)) void *arena_array(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type) ((type *)arena_zero(arena, sizeof(type)))

/* Grows an allocation of this arena, which may move. `old` may be NULL. The new part is not zeroed. */
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *old, size_t old_size, size_t new_size);

/* Copies always end in a NUL. */
__attribute__((returns_nonnull)) char *arena_copy(struct arena *arena, const void *bytes, size_t length);
__attribute__((returns_nonnull)) char *arena_strdup(struct arena *arena, const char *text);
__attribute__((returns_nonnull)) PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);
PRINTF_LIKE(2, 0) char *arena_vprintf(struct arena *arena, const char *format, va_list arguments);
