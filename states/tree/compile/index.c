/* Sorted labels and their trigrams, which narrow down the chunks that a requisite can match. */
#include "states/tree/compile/index.h"

#include "common/base/text.h"
#include "common/text/glob.h"

#define TRIGRAM_BUCKETS 65536
/* Stands before and after a text, so that a pattern's fixed start and end narrow the search too. */
#define BORDER '\n'

/* A text that a chunk goes by. */
struct label {
    const char *text;
    size_t position;
};

/* A pattern is tried only on the labels that hold its rarest run of three fixed characters. */
struct labels {
    struct label *sorted;
    size_t count;
    /* Built for the first pattern. The labels of a bucket are holders[starts[bucket]] up to the next bucket's start. */
    uint32_t *starts, *holders;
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

static int compare_texts(const void *left, const void *right)
{
    return strcmp(((const struct label *)left)->text, ((const struct label *)right)->text);
}

static int compare_positions(const void *left, const void *right)
{
    size_t a = *(const size_t *)left;
    size_t b = *(const size_t *)right;
    return (a > b) - (a < b);
}

static void add_label(struct labels *labels, const struct value *text, size_t position)
{
    if (value_text(text))
        labels->sorted[labels->count++] = (struct label){ text->text, position };
}

static void collect(const struct chunk_index *index, struct labels *labels)
{
    bool files = labels == &index->files;
    size_t most = 0;
    LIST_EACH (chunk, index->chunks)
        most += files ? 1 + list_length(dict_get(chunk, "__sls_included_from__")) : 2;
    labels->sorted = arena_array(index->arena, most, sizeof(struct label));
    LIST_EACH (chunk, index->chunks) {
        add_label(labels, dict_get(chunk, files ? "__sls__" : "__id__"), chunk_index);
        if (!files && dict_get(chunk, "name") != dict_get(chunk, "__id__"))
            add_label(labels, dict_get(chunk, "name"), chunk_index);
        LIST_EACH (includer, files ? dict_get(chunk, "__sls_included_from__") : NULL)
            add_label(labels, includer, chunk_index);
    }
    qsort(labels->sorted, labels->count, sizeof(struct label), compare_texts);
}

/* Moves a window of the last three characters on by one, and gives its bucket. */
static size_t next_bucket(uint32_t *window, char character)
{
    *window = (*window << 8 | (unsigned char)character) & 0xFFFFFF;
    return (*window * 2654435761U >> 16) % TRIGRAM_BUCKETS;
}

/* Without `holders` it counts. With them it fills each bucket from its end, which leaves `starts` at the starts. */
static void sweep_trigrams(struct labels *labels)
{
    for (uint32_t number = 0; number < labels->count; number++) {
        const char *text = labels->sorted[number].text;
        uint32_t window = BORDER;
        for (size_t at = 0, length = strlen(text); at <= length; at++) {
            size_t bucket = next_bucket(&window, (char)(at < length ? text[at] : BORDER));
            if (labels->holders)
                labels->holders[--labels->starts[bucket]] = number;
            else
                labels->starts[bucket]++;
        }
    }
}

static void index_trigrams(struct arena *arena, struct labels *labels)
{
    labels->starts = arena_array(arena, TRIGRAM_BUCKETS + 1, sizeof(uint32_t));
    sweep_trigrams(labels);
    for (size_t bucket = 1; bucket <= TRIGRAM_BUCKETS; bucket++)
        labels->starts[bucket] += labels->starts[bucket - 1];
    labels->holders = arena_array(arena, labels->starts[TRIGRAM_BUCKETS], sizeof(uint32_t));
    sweep_trigrams(labels);
}

/* Labels by their numbers, or without those a stretch of the sorted ones. */
struct candidates {
    const uint32_t *numbers;
    size_t first, count;
};

static struct candidates candidates_for_pattern(const struct labels *labels, const char *pattern)
{
    struct candidates fewest = { .count = labels->count };
    const char *last_bracket = strrchr(pattern, ']');
    uint32_t window = BORDER;
    size_t fixed = 1;
    for (const char *at = pattern, *end = pattern + strlen(pattern); at <= end; at++) {
        fixed = at < end && strchr("*?[", *at) ? 0 : fixed + 1;
        if (*at == '[' && last_bracket && last_bracket > at)
            at = last_bracket;
        size_t bucket = next_bucket(&window, (char)(at < end ? *at : BORDER));
        size_t count = labels->starts[bucket + 1] - labels->starts[bucket];
        if (fixed >= 3 && count < fewest.count)
            fewest = (struct candidates){ labels->holders, labels->starts[bucket], count };
    }
    return fewest;
}

static struct candidates candidates_for_text(const struct labels *labels, const char *text)
{
    size_t low = 0;
    for (size_t high = labels->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(labels->sorted[middle].text, text) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    struct candidates equal = { .first = low };
    while (low + equal.count < labels->count && text_equal(labels->sorted[low + equal.count].text, text))
        equal.count++;
    return equal;
}

static void sort_and_merge(struct chunk_set *set)
{
    if (set->count < 2)
        return;
    qsort(set->positions, set->count, sizeof(size_t), compare_positions);
    size_t kept = 1;
    for (size_t next = 1; next < set->count; next++) {
        if (set->positions[next] != set->positions[kept - 1])
            set->positions[kept++] = set->positions[next];
    }
    set->count = kept;
}

static struct chunk_set select_chunks(const struct chunk_index *index, const struct labels *labels, const char *module,
                                      const char *target, bool as_pattern)
{
    struct candidates candidates;
    if (as_pattern)
        candidates = candidates_for_pattern(labels, target);
    else
        candidates = candidates_for_text(labels, target);
    bool any_module = text_equal(module, "id") || labels == &index->files;
    bool alone = text_equal(module, SLS_ALONE);
    struct chunk_set set = { 0 };
    size_t capacity = 0;
    for (size_t at = candidates.first; at < candidates.first + candidates.count; at++) {
        const struct label *label = &labels->sorted[candidates.numbers ? candidates.numbers[at] : at];
        const struct value *chunk = index->chunks->items[label->position];
        if ((as_pattern && !glob_match(target, label->text)) ||
            (!any_module && !value_is_text(dict_get(chunk, "state"), module)) ||
            (alone && !value_is_text(dict_get(chunk, "__sls__"), label->text)))
            continue;
        if (set.count == capacity) {
            capacity = capacity * 2 + 1;
            set.positions =
                arena_grow(index->arena, set.positions, set.count * sizeof(size_t), capacity * sizeof(size_t));
        }
        set.positions[set.count++] = label->position;
    }
    sort_and_merge(&set);
    return set;
}

struct chunk_set chunk_index_find(struct chunk_index *index, const char *module, const char *target)
{
    struct labels *labels;
    if (text_equal(module, "sls") || text_equal(module, SLS_ALONE))
        labels = &index->files;
    else
        labels = &index->names;
    struct chunk_set set = { 0 };
    if (!labels->sorted)
        collect(index, labels);
    if (glob_has_wildcards(target)) {
        if (!labels->starts)
            index_trigrams(index->arena, labels);
        set = select_chunks(index, labels, module, target, true);
    }
    /* An ID such as "test [a]" is no pattern for itself. */
    if (set.count > 0)
        return set;
    return select_chunks(index, labels, module, target, false);
}
