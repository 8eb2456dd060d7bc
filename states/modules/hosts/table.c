/* Looking up and editing the lines of /etc/hosts. */
#include "states/modules/hosts/table.h"

#include <arpa/inet.h>

#include "common/base/text.h"
#include "states/kit/edit/columns.h"

struct hosts_line {
    struct columns columns; /* the address, then its names */
    const char *address;    /* NULL for a blank line or a comment */
    const char *comment;
};

static struct hosts_line line_at(struct document *hosts, size_t index)
{
    const char *text = document_line(hosts, index)->text;
    const char *hash = strchr(text, '#');
    struct columns columns = columns_split(hosts->arena, text, strcspn(text, "#"));
    const char *comment = hash ? text_strip(hosts->arena, hash + 1) : "";
    return (struct hosts_line){ columns, value_text(list_at(columns.words, 0)), comment };
}

static struct value *names_in(const struct hosts_line *line)
{
    struct value *names = value_shallow_copy(line->columns.words->arena, line->columns.words);
    if (line->address)
        list_remove(names, 0);
    return names;
}

bool hosts_is_address(struct arena *arena, const char *text)
{
    struct in6_addr address;
    return inet_pton(AF_INET, text, &address) == 1 ||
           inet_pton(AF_INET6, arena_copy(arena, text, strcspn(text, "%")), &address) == 1;
}

bool hosts_same_address(struct arena *arena, const char *a, const char *b)
{
    struct in6_addr left;
    struct in6_addr right;
    if (!a || !b || !strchr(a, ':') || !text_equal(strchr(a, '%'), strchr(b, '%')))
        return text_equal(a, b);
    return inet_pton(AF_INET6, arena_copy(arena, a, strcspn(a, "%")), &left) == 1 &&
           inet_pton(AF_INET6, arena_copy(arena, b, strcspn(b, "%")), &right) == 1 && IN6_ARE_ADDR_EQUAL(&left, &right);
}

static bool contains_name(const struct value *names, const char *name)
{
    LIST_EACH (other, names) {
        if (strcasecmp(other->text, name) == 0)
            return true;
    }
    return false;
}

static bool has_any(const struct hosts_line *line, const struct value *names)
{
    LIST_EACH (word, line->columns.words) {
        if (word_index > 0 && contains_name(names, word->text))
            return true;
    }
    return false;
}

/* The first line of the address from `index` on, or the number of lines. A list of blocked hosts may be very long. */
static size_t find_address(struct document *hosts, size_t index, const char *address)
{
    const struct value *lines = document_lines(hosts);
    for (; index < lines->length; index++) {
        const char *start = lines->items[index]->text + strspn(lines->items[index]->text, " \t");
        size_t length = strcspn(start, "#" TEXT_WHITESPACE);
        if (length == strlen(address) && strncmp(start, address, length) == 0)
            break;
        if (memchr(start, ':', length) &&
            hosts_same_address(hosts->arena, arena_copy(hosts->arena, start, length), address))
            break;
    }
    return index;
}

struct value *hosts_by_address(struct document *hosts)
{
    struct value *table = dict_new(hosts->arena);
    size_t comments = 0;
    for (size_t index = 0; index < document_lines(hosts)->length; index++) {
        struct hosts_line line = line_at(hosts, index);
        const char *text = text_strip(hosts->arena, document_line(hosts, index)->text);
        if (*text == '#')
            list_add_string(dict_child_list(table, arena_printf(hosts->arena, "comment-%zu", comments++)), text);
        if (!line.address)
            continue;
        struct value *entry = dict_child(table, line.address);
        list_extend(dict_child_list(entry, "aliases"), names_in(&line));
        const char *earlier = dict_text(entry, "comment", NULL);
        if (*line.comment && earlier)
            dict_set(entry, "comment", value_printf(hosts->arena, "%s; %s", earlier, line.comment));
        else if (*line.comment)
            dict_set_string(entry, "comment", line.comment);
    }
    return table;
}

/* The indexes of the address's lines. */
static struct value *lines_of(struct document *hosts, const char *address)
{
    struct value *found = list_new(hosts->arena);
    size_t index = find_address(hosts, 0, address);
    for (; index < document_lines(hosts)->length; index = find_address(hosts, index + 1, address))
        list_add(found, value_int(hosts->arena, (int64_t)index));
    return found;
}

struct value *hosts_names_of(struct document *hosts, const char *address)
{
    struct value *names = list_new(hosts->arena);
    const struct value *lines = lines_of(hosts, address);
    LIST_EACH (index, lines) {
        struct hosts_line line = line_at(hosts, (size_t)index->integer);
        list_extend(names, names_in(&line));
    }
    return names;
}

struct value *hosts_addresses_of(struct document *hosts, const char *names)
{
    const struct value *wanted = text_words(hosts->arena, names);
    struct value *addresses = list_new(hosts->arena);
    LIST_EACH (text, document_lines(hosts)) {
        bool is_likely = false;
        LIST_EACH (name, wanted)
            is_likely |= strcasestr(text->text, name->text) != NULL;
        if (!is_likely)
            continue;
        struct hosts_line line = line_at(hosts, text_index);
        if (has_any(&line, wanted) && !list_contains_text(addresses, line.address))
            list_add_string(addresses, line.address);
    }
    return addresses;
}

static struct value *missing_names(struct document *hosts, const char *address, const char *names)
{
    const struct value *present = hosts_names_of(hosts, address);
    const struct value *wanted = text_words(hosts->arena, names);
    struct value *missing = list_new(hosts->arena);
    LIST_EACH (name, wanted) {
        if (!contains_name(present, name->text) && !contains_name(missing, name->text))
            list_add(missing, name);
    }
    return missing;
}

bool hosts_has_names(struct document *hosts, const char *address, const char *names)
{
    return find_address(hosts, 0, address) < document_lines(hosts)->length &&
           missing_names(hosts, address, names)->length == 0;
}

static void append_line(struct document *hosts, const char *address, const struct value *names)
{
    document_append_line(hosts, arena_printf(hosts->arena, "%s\t\t%s", address, text_join(hosts->arena, names, " ")));
}

bool hosts_add_names(struct document *hosts, const char *address, const char *names)
{
    const struct value *missing = missing_names(hosts, address, names);
    if (missing->length == 0)
        return false;
    size_t index = find_address(hosts, 0, address);
    if (index == document_lines(hosts)->length) {
        append_line(hosts, address, missing);
        return true;
    }
    struct columns columns = line_at(hosts, index).columns;
    LIST_EACH (name, missing)
        columns_set(&columns, columns.words->length, name->text);
    document_replace_line(hosts, index, columns_join(&columns));
    return true;
}

bool hosts_remove_names(struct document *hosts, const char *address, const char *names)
{
    const struct value *unwanted = text_words(hosts->arena, names);
    struct value *lines = lines_of(hosts, address);
    bool has_changed = false;
    list_reverse(lines);
    LIST_EACH (index, lines) {
        struct hosts_line line = line_at(hosts, (size_t)index->integer);
        if (!has_any(&line, unwanted))
            continue;
        has_changed = true;
        for (size_t word = line.columns.words->length; word-- > 1;) {
            if (contains_name(unwanted, line.columns.words->items[word]->text))
                columns_remove(&line.columns, word);
        }
        if (line.columns.words->length > 1)
            document_replace_line(hosts, (size_t)index->integer, columns_join(&line.columns));
        else
            list_remove(document_lines(hosts), (size_t)index->integer);
    }
    return has_changed;
}

bool hosts_set_comment(struct document *hosts, const char *address, const char *names, const char *comment)
{
    struct arena *arena = hosts->arena;
    const struct value *lines = lines_of(hosts, address);
    const struct value *chosen = NULL;
    comment = text_strip(arena, comment);
    LIST_EACH (index, lines) {
        struct hosts_line line = line_at(hosts, (size_t)index->integer);
        if (text_equal(line.comment, comment))
            return false;
        if (!chosen && has_any(&line, text_words(arena, names)))
            chosen = index;
    }
    if (!chosen)
        return false;
    struct columns columns = line_at(hosts, (size_t)chosen->integer).columns;
    const char *hash = strchr(columns.rest, '#');
    const char *gap = hash ? arena_copy(arena, columns.rest, (size_t)(hash - columns.rest)) : "\t\t";
    columns.rest = text_concat(arena, gap, "# ", comment, NULL);
    document_replace_line(hosts, (size_t)chosen->integer, columns_join(&columns));
    return true;
}

void hosts_set_names(struct document *hosts, const char *address, const struct value *names)
{
    const struct value *lines = lines_of(hosts, address);
    size_t kept = names->length > 0 ? 1 : 0;
    for (size_t line = lines->length; line-- > kept;)
        list_remove(document_lines(hosts), (size_t)lines->items[line]->integer);
    if (!kept)
        return;
    if (lines->length == 0) {
        append_line(hosts, address, names);
        return;
    }
    size_t index = (size_t)lines->items[0]->integer;
    struct columns columns = line_at(hosts, index).columns;
    LIST_EACH (name, names)
        columns_set(&columns, name_index + 1, name->text);
    while (columns.words->length > names->length + 1)
        columns_remove(&columns, columns.words->length - 1);
    document_replace_line(hosts, index, columns_join(&columns));
}
