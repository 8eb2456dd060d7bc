#include "states/compile/index.h"

#include "common/glob.h"
#include "common/text.h"

/* A text that a chunk goes by. */
struct label {
    const char *text;
    size_t length, position;
};

/* Sorted both ways, each when first needed: a pattern's fixed start or end narrows the search to one stretch. */
struct labels {
    struct label *by_start, *by_end;
    size_t count;
};

struct chunk_index {
    struct arena *arena;
    const struct value *chunks;
    struct labels names, files;
};

struct chunk_index *chunk_index_new(struct arena *arena, const struct value *chunks)
{
    struct chunk_index *index = ARENA_NEW(arena, struct chunk_index);
    index->arena = arena;
    index->chunks = chunks;
    return index;
}

static int compare_starts(const void *left, const void *right)
{
    return strcmp(((const struct label *)left)->text, ((const struct label *)right)->text);
}

static int compare_ends(const void *left, const void *right)
{
    const struct label *a = left, *b = right;
    for (size_t back = 1; back <= a->length && back <= b->length; back++) {
        int difference = (unsigned char)a->text[a->length - back] - (unsigned char)b->text[b->length - back];
        if (difference != 0)
            return difference;
    }
    return (a->length > b->length) - (a->length < b->length);
}

static int compare_positions(const void *left, const void *right)
{
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static void add_label(struct labels *labels, const struct value *text, size_t position)
{
    if (value_text(text))
        labels->by_start[labels->count++] = (struct label){ text->text, strlen(text->text), position };
}

static void collect(const struct chunk_index *index, struct labels *labels)
{
    bool files = labels == &index->files;
    size_t most = 0;
    LIST_EACH (chunk, index->chunks)
        most += files ? 1 + list_length(dict_get(chunk, "__sls_included_from__")) : 2;
    labels->by_start = arena_array(index->arena, most, sizeof(struct label));
    LIST_EACH (chunk, index->chunks) {
        add_label(labels, dict_get(chunk, files ? "__sls__" : "__id__"), chunk_index);
        if (!files && dict_get(chunk, "name") != dict_get(chunk, "__id__"))
            add_label(labels, dict_get(chunk, "name"), chunk_index);
        LIST_EACH (includer, files ? dict_get(chunk, "__sls_included_from__") : NULL)
            add_label(labels, includer, chunk_index);
    }
    qsort(labels->by_start, labels->count, sizeof(struct label), compare_starts);
}

static const struct label *sorted_by_end(struct arena *arena, struct labels *labels)
{
    if (!labels->by_end) {
        labels->by_end = arena_array(arena, labels->count, sizeof(struct label));
        memcpy(labels->by_end, labels->by_start, labels->count * sizeof(struct label));
        qsort(labels->by_end, labels->count, sizeof(struct label), compare_ends);
    }
    return labels->by_end;
}

static size_t lower_bound(const struct label *sorted, size_t count, const struct label *key,
                          int (*compare)(const void *, const void *))
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (compare(&sorted[middle], key) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

struct stretch {
    const struct label *first;
    size_t count;
};

static struct stretch starting_with(const struct labels *labels, const char *start, bool whole)
{
    size_t first = lower_bound(labels->by_start, labels->count, &(struct label){ .text = start }, compare_starts);
    size_t past = first;
    while (past < labels->count && (whole ? text_equal : text_starts_with)(labels->by_start[past].text, start))
        past++;
    return (struct stretch){ labels->by_start + first, past - first };
}

/* UTF-8 never holds the byte 0xff, so that sorts past any continuation. */
static size_t count_starting_with(struct arena *arena, const struct labels *labels, const char *start)
{
    struct label first = { .text = start }, past = { .text = arena_printf(arena, "%s\xff", start) };
    return lower_bound(labels->by_start, labels->count, &past, compare_starts) -
           lower_bound(labels->by_start, labels->count, &first, compare_starts);
}

static struct stretch ending_with(struct arena *arena, struct labels *labels, const char *end)
{
    const struct label *sorted = sorted_by_end(arena, labels);
    struct label first = { .text = end, .length = strlen(end) },
                 past = { .text = arena_printf(arena, "\xff%s", end), .length = first.length + 1 };
    size_t from = lower_bound(sorted, labels->count, &first, compare_ends);
    return (struct stretch){ sorted + from, lower_bound(sorted, labels->count, &past, compare_ends) - from };
}

static struct stretch candidates(struct arena *arena, struct labels *labels, const char *pattern)
{
    const char *start = arena_copy(arena, pattern, strcspn(pattern, "*?["));
    const char *end = pattern + strlen(pattern);
    while (end > pattern && !strchr("*?[]", end[-1]))
        end--;
    if (*end) {
        struct stretch by_end = ending_with(arena, labels, end);
        if (by_end.count < count_starting_with(arena, labels, start))
            return by_end;
    }
    return starting_with(labels, start, false);
}

static struct chunk_set select_chunks(const struct chunk_index *index, struct stretch stretch, const char *module,
                                      const char *pattern)
{
    bool any_module = text_equal(module, "id") || text_equal(module, "sls");
    struct chunk_set set = { 0 };
    size_t capacity = 0;
    for (const struct label *label = stretch.first; label < stretch.first + stretch.count; label++) {
        if ((pattern && !glob_match(pattern, label->text)) ||
            (!any_module && !value_is_text(dict_get(index->chunks->items[label->position], "state"), module)))
            continue;
        if (set.count == capacity) {
            capacity = capacity * 2 + 1;
            set.positions =
                arena_grow(index->arena, set.positions, set.count * sizeof(size_t), capacity * sizeof(size_t));
        }
        set.positions[set.count++] = label->position;
    }
    if (set.count < 2)
        return set;
    qsort(set.positions, set.count, sizeof(size_t), compare_positions);
    size_t kept = 1;
    for (size_t next = 1; next < set.count; next++) {
        if (set.positions[next] != set.positions[kept - 1])
            set.positions[kept++] = set.positions[next];
    }
    set.count = kept;
    return set;
}

struct chunk_set chunk_index_find(struct chunk_index *index, const char *module, const char *target)
{
    struct labels *labels = text_equal(module, "sls") ? &index->files : &index->names;
    if (!labels->by_start)
        collect(index, labels);
    struct chunk_set set = { 0 };
    if (glob_has_wildcards(target))
        set = select_chunks(index, candidates(index->arena, labels, target), module, target);
    /* An ID such as "test [a]" is no pattern for itself. */
    return set.count > 0 ? set : select_chunks(index, starting_with(labels, target, true), module, NULL);
}
