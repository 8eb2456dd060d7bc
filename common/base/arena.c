/* Arenas: chains of blocks that are freed together, and the cap on a tree of them. */
#include "common/base/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "common/base/log.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define RED_ZONE 16
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
#define RED_ZONE 0
#endif

#define ALIGNMENT 8
#define FIRST_BLOCK_SIZE 2048
#define LAST_BLOCK_SIZE 65536
/* From this size an allocation has a block to itself, so that growing it leaves no old copy behind. */
#define OWN_BLOCK_SIZE 8192

struct block {
    struct block *previous, *next;
    size_t size;
    _Alignas(ALIGNMENT) char data[];
};

struct arena {
    struct arena *root, *parent, *first_child, *older_sibling, *younger_sibling;
    struct block *blocks;
    char *free_start;
    size_t free_size, next_block_size;
    size_t used; /* kept in the root */
    unsigned depth;
    bool pinned;
};

static _Noreturn void out_of_memory(const char *cause, size_t bytes)
{
    log_critical("out of memory: %s %zu bytes", cause, bytes);
    _exit(ARENA_EXIT_STATUS);
}

static void charge(struct arena *arena, size_t bytes)
{
    struct arena *root = arena->root;
    if (bytes > ARENA_DEFAULT_CAP - root->used)
        out_of_memory("the job's data passed its limit of", ARENA_DEFAULT_CAP);
    root->used += bytes;
}

struct arena *arena_new(void)
{
    struct arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        out_of_memory("cannot allocate", sizeof *arena);
    arena->root = arena;
    arena->next_block_size = FIRST_BLOCK_SIZE;
    return arena;
}

struct arena *arena_scratch(struct arena *parent)
{
    struct arena *arena = arena_new();
    arena->root = parent->root;
    arena->parent = parent;
    arena->depth = parent->depth + 1;
    arena->older_sibling = parent->first_child;
    if (parent->first_child)
        parent->first_child->younger_sibling = arena;
    parent->first_child = arena;
    return arena;
}

static void destroy(struct arena *arena)
{
    for (struct arena *child = arena->first_child, *older; child; child = older) {
        older = child->older_sibling;
        destroy(child);
    }
    for (struct block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        arena->root->used -= block->size;
        free(block);
    }
    free(arena);
}

void arena_free(struct arena *arena)
{
    if (arena->pinned)
        return;
    if (arena->older_sibling)
        arena->older_sibling->younger_sibling = arena->younger_sibling;
    if (arena->younger_sibling)
        arena->younger_sibling->older_sibling = arena->older_sibling;
    else if (arena->parent)
        arena->parent->first_child = arena->older_sibling;
    destroy(arena);
}

void arena_pin(struct arena *arena, const struct arena *holder)
{
    if (!arena || !holder || arena->root != holder->root)
        return;
    /* Every arena on the way up to the common ancestor could otherwise be freed before the holder. */
    while (arena != holder) {
        if (holder->depth >= arena->depth) {
            holder = holder->parent;
        } else {
            arena->pinned = true;
            arena = arena->parent;
        }
    }
}

size_t arena_used(const struct arena *arena)
{
    return arena->root->used;
}

static char *block_add(struct arena *arena, size_t size)
{
    charge(arena, size);
    struct block *block = malloc(sizeof *block + size);
    if (!block)
        out_of_memory("cannot allocate", size);
    *block = (struct block){ .next = arena->blocks, .size = size };
    if (arena->blocks)
        arena->blocks->previous = block;
    arena->blocks = block;
    return block->data;
}

static char *block_grow(struct arena *arena, char *data, size_t size)
{
    struct block *block = (struct block *)(void *)(data - offsetof(struct block, data));
    charge(arena, size - block->size);
    block = realloc(block, sizeof *block + size);
    if (!block)
        out_of_memory("cannot allocate", size);
    block->size = size;
    if (block->next)
        block->next->previous = block;
    if (block->previous)
        block->previous->next = block;
    else
        arena->blocks = block;
    return block->data;
}

static char *allocate(struct arena *arena, size_t size)
{
    if (size >= OWN_BLOCK_SIZE)
        return block_add(arena, size);

    size_t padded = (size + RED_ZONE + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (padded > arena->free_size || !arena->free_start) {
        arena->free_size = padded > arena->next_block_size ? padded : arena->next_block_size;
        arena->free_start = block_add(arena, arena->free_size);
        ASAN_POISON_MEMORY_REGION(arena->free_start, arena->free_size);
        if (arena->next_block_size < LAST_BLOCK_SIZE)
            arena->next_block_size *= 2;
    }
    char *start = arena->free_start;
    arena->free_start += padded;
    arena->free_size -= padded;
    ASAN_UNPOISON_MEMORY_REGION(start, size);
    return start;
}

void *arena_zero(struct arena *arena, size_t size)
{
    return memset(allocate(arena, size), 0, size);
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        out_of_memory("an array would take more than", SIZE_MAX);
    return arena_zero(arena, total);
}

void *arena_grow(struct arena *arena, void *old, size_t old_size, size_t new_size)
{
    if (!old)
        return allocate(arena, new_size);
    if (new_size <= old_size)
        return old;
    if (old_size >= OWN_BLOCK_SIZE)
        return block_grow(arena, old, new_size);
    return memcpy(allocate(arena, new_size), old, old_size);
}

char *arena_copy(struct arena *arena, const void *bytes, size_t length)
{
    char *copy = allocate(arena, length + 1);
    if (length > 0)
        memcpy(copy, bytes, length);
    copy[length] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_copy(arena, text, strlen(text));
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(small, sizeof small, format, arguments);
    if (length < 0)
        out_of_memory("a formatted text would take more than", INT32_MAX);

    char *text = allocate(arena, (size_t)length + 1);
    if ((size_t)length < sizeof small)
        memcpy(text, small, (size_t)length + 1);
    else
        vsnprintf(text, (size_t)length + 1, format, again);
    va_end(again);
    return text;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}
