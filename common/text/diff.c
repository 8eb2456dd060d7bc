/* Matching the lines of two texts, and writing their differences as hunks. */
#include "common/text/diff.h"

#include <string.h>

#include "common/base/utf8.h"

#define CONTEXT 3
/* In a text this long, a line that makes up more than a hundredth of it starts no pairing, though it extends one. */
#define COMMON_LINES_FROM 200

/* Lines are compared by number: equal lines share one. */
struct side {
    size_t *numbers;
    size_t count;
};

/* A run of equal lines, or with `length` unused, the corner of an area to search. */
struct run {
    size_t old_at, new_at, length;
};

struct area {
    struct run start, end;
};

/* The length of the run that ends at a new line, valid only for the round that wrote it. */
struct tally {
    size_t round, length;
};

struct matcher {
    struct arena *arena;
    struct side old, new;
    size_t *places_start, *places; /* for each line number, where it stands in the new text, ascending */
    struct tally *tallies;
    size_t round, work;
    struct run *runs;
    size_t run_count;
};

static struct side number_lines(struct value *numbers, const struct value *lines)
{
    struct side side = { arena_array(numbers->arena, lines->length, sizeof(size_t)), lines->length };
    LIST_EACH (line, lines) {
        struct value *number = dict_lookup(numbers, line);
        if (!number) {
            number = value_int(numbers->arena, (int64_t)numbers->length);
            dict_put(numbers, line, number);
        }
        side.numbers[line_index] = (size_t)number->integer;
    }
    return side;
}

static void index_places(struct matcher *matcher, size_t distinct)
{
    const struct side *new = &matcher->new;
    size_t *counts = arena_array(matcher->arena, distinct, sizeof *counts);
    for (size_t at = 0; at < new->count; at++)
        counts[new->numbers[at]]++;

    matcher->places_start = arena_array(matcher->arena, distinct + 1, sizeof(size_t));
    for (size_t number = 0; number < distinct; number++) {
        if (new->count >= COMMON_LINES_FROM && counts[number] > new->count / 100 + 1)
            counts[number] = 0;
        matcher->places_start[number + 1] = matcher->places_start[number] + counts[number];
    }
    matcher->places = arena_array(matcher->arena, new->count, sizeof(size_t));
    for (size_t at = 0; at < new->count; at++) {
        size_t number = new->numbers[at];
        if (counts[number] > 0)
            matcher->places[matcher->places_start[number + 1] - counts[number]--] = at;
    }
}

/* Backwards, so that each tally still holds the last round's value when its successor reads it. */
static void tally_line(struct matcher *matcher, const struct area *area, size_t old_at, struct run *best)
{
    size_t number = matcher->old.numbers[old_at];
    for (size_t place = matcher->places_start[number + 1]; place > matcher->places_start[number]; place--) {
        size_t new_at = matcher->places[place - 1];
        matcher->work++;
        if (new_at < area->start.new_at || new_at >= area->end.new_at)
            continue;
        const struct tally *before = &matcher->tallies[new_at];
        size_t length = before->round == matcher->round - 1 ? before->length + 1 : 1;
        matcher->tallies[new_at + 1] = (struct tally){ matcher->round, length };
        /* Of equal runs the earliest wins: first by its old line, then by its new one. */
        if (length > best->length || (length == best->length && old_at + 1 - length == best->old_at))
            *best = (struct run){ old_at + 1 - length, new_at + 1 - length, length };
    }
}

static struct run longest_run(struct matcher *matcher, const struct area *area)
{
    const size_t *old = matcher->old.numbers;
    const size_t *new = matcher->new.numbers;
    struct run best = { area->start.old_at, area->start.new_at, 0 };
    matcher->round++;
    for (size_t old_at = area->start.old_at; old_at < area->end.old_at && matcher->work++ < DIFF_WORK_MAX; old_at++) {
        matcher->round++;
        tally_line(matcher, area, old_at, &best);
    }
    while (best.old_at > area->start.old_at && best.new_at > area->start.new_at &&
           old[best.old_at - 1] == new[best.new_at - 1])
        best = (struct run){ best.old_at - 1, best.new_at - 1, best.length + 1 };
    while (best.old_at + best.length < area->end.old_at && best.new_at + best.length < area->end.new_at &&
           old[best.old_at + best.length] == new[best.new_at + best.length])
        best.length++;
    return best;
}

static struct run after(const struct run *run)
{
    return (struct run){ run->old_at + run->length, run->new_at + run->length, 0 };
}

static int by_old_line(const void *left, const void *right)
{
    const struct run *a = left;
    const struct run *b = right;
    return (a->old_at > b->old_at) - (a->old_at < b->old_at);
}

static void find_runs(struct matcher *matcher)
{
    size_t most = matcher->old.count + 2;
    struct area *pending = arena_array(matcher->arena, most, sizeof *pending);
    matcher->runs = arena_array(matcher->arena, most, sizeof *matcher->runs);
    matcher->tallies = arena_array(matcher->arena, matcher->new.count + 1, sizeof *matcher->tallies);
    struct run end = { matcher->old.count, matcher->new.count, 0 };

    size_t waiting = 0;
    pending[waiting++] = (struct area){ .end = end };
    while (waiting > 0) {
        struct area area = pending[--waiting];
        struct run run = longest_run(matcher, &area);
        if (run.length == 0)
            continue;
        matcher->runs[matcher->run_count++] = run;
        pending[waiting++] = (struct area){ area.start, run };
        pending[waiting++] = (struct area){ after(&run), area.end };
    }
    qsort(matcher->runs, matcher->run_count, sizeof *matcher->runs, by_old_line);
    matcher->runs[matcher->run_count++] = end;
}

/* The gaps between runs are the changes. */
static size_t find_changes(const struct matcher *matcher, struct area *changes)
{
    size_t count = 0;
    struct run reached = { 0 };
    for (const struct run *run = matcher->runs; run < matcher->runs + matcher->run_count; run++) {
        if (run->old_at > reached.old_at || run->new_at > reached.new_at)
            changes[count++] = (struct area){ reached, *run };
        reached = after(run);
    }
    return count;
}

static void add_marked(struct value *out, char mark, const struct value *lines, size_t from, size_t to)
{
    for (; from < to; from++) {
        size_t length = lines->items[from]->length;
        char *text = arena_zero(out->arena, length + 2);
        text[0] = mark;
        memcpy(text + 1, lines->items[from]->text, length);
        list_add(out, value_string_borrowed(out->arena, text, length + 1));
    }
}

static const char *range_text(struct arena *arena, size_t from, size_t to)
{
    if (to - from == 1)
        return arena_printf(arena, "%zu", to);
    return arena_printf(arena, "%zu,%zu", to > from ? from + 1 : from, to - from);
}

static void add_hunk(struct value *out, const struct value *old_lines, const struct value *new_lines,
                     const struct area *first, const struct area *last)
{
    size_t leading = first->start.old_at < CONTEXT ? first->start.old_at : CONTEXT;
    size_t remaining = old_lines->length - last->end.old_at;
    size_t trailing = remaining < CONTEXT ? remaining : CONTEXT;
    size_t old_at = first->start.old_at - leading;
    list_add(out,
             value_printf(out->arena, "@@ -%s +%s @@\n", range_text(out->arena, old_at, last->end.old_at + trailing),
                          range_text(out->arena, first->start.new_at - leading, last->end.new_at + trailing)));
    for (const struct area *change = first; change <= last; change++) {
        add_marked(out, ' ', old_lines, old_at, change->start.old_at);
        add_marked(out, '-', old_lines, change->start.old_at, change->end.old_at);
        add_marked(out, '+', new_lines, change->start.new_at, change->end.new_at);
        old_at = change->end.old_at;
    }
    add_marked(out, ' ', old_lines, old_at, old_at + trailing);
}

struct value *diff_lines(struct arena *arena, const struct value *old_lines, const struct value *new_lines,
                         const char *old_name, const char *new_name)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct value *numbers = dict_new(scratch);
    struct matcher matcher = { .arena = scratch, .round = 1 };
    matcher.old = number_lines(numbers, old_lines);
    matcher.new = number_lines(numbers, new_lines);
    index_places(&matcher, numbers->length);
    find_runs(&matcher);
    struct area *changes = arena_array(scratch, matcher.run_count, sizeof *changes);
    size_t count = find_changes(&matcher, changes);

    struct value *out = list_new(arena);
    if (count > 0) {
        list_add(out, value_printf(arena, "--- %s\n", old_name));
        list_add(out, value_printf(arena, "+++ %s\n", new_name));
    }
    for (size_t first = 0, last = 0; last < count; last++) {
        if (last + 1 < count && changes[last + 1].start.old_at - changes[last].end.old_at <= CONTEXT + CONTEXT)
            continue;
        add_hunk(out, old_lines, new_lines, &changes[first], &changes[last]);
        first = last + 1;
    }
    return out;
}

struct value *diff_split_lines(struct arena *arena, const char *text, size_t length)
{
    struct value *lines = list_new(arena);
    for (size_t start = 0, end; start < length; start = end) {
        const char *newline = memchr(text + start, '\n', length - start);
        end = newline ? (size_t)(newline - text) + 1 : length;
        list_add(lines, value_string_n(arena, text + start, end - start));
    }
    return lines;
}

struct value *diff_texts(struct arena *arena, const struct value *old_text, const struct value *new_text,
                         const char *old_name, const char *new_name)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct value *lines = diff_lines(scratch, diff_split_lines(scratch, old_text->text, old_text->length),
                                     diff_split_lines(scratch, new_text->text, new_text->length), old_name, new_name);
    struct buf out = { .arena = arena };
    LIST_EACH (line, lines)
        utf8_add_repaired(&out, line->text, line->length);
    return buf_value(&out);
}
