/* Parsing a crontab into entries, and editing them. */
#include "states/modules/cron/crontab.h"

#include "common/base/buf.h"
#include "common/base/text.h"

#define IDENTIFIER "SALT_CRON_IDENTIFIER:"
#define DISABLED "#DISABLED#"
#define BLANKS " \t"

const char *const cron_time_names[] = { "minute", "hour", "daymonth", "month", "dayweek" };

struct parser {
    struct arena *arena;
    struct value *entries;
    struct value *pending;  /* comment lines that belong to a job, if one follows */
    const char *identifier; /* in those lines */
    size_t lines_used;
    bool is_managed;
};

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, BLANKS);
}

static struct value *take_field(struct arena *arena, const char **line)
{
    size_t length = strcspn(*line, BLANKS);
    struct value *field = value_string_n(arena, *line, length);
    *line = skip_blanks(*line + length);
    return field;
}

/* Its times and command; NULL for a line that is no job. */
static struct value *parse_job(struct arena *arena, const char *line)
{
    if (!*line || !strchr("0123456789*@~-", *line))
        return NULL;
    bool special = *line == '@';
    struct value *job = dict_new(arena);
    if (special)
        dict_set(job, "spec", take_field(arena, &line));
    for (size_t field = 0; !special && field < CRON_TIME_FIELDS; field++)
        dict_set(job, cron_time_names[field], take_field(arena, &line));
    dict_set_string(job, "identifier", NULL);
    dict_set_string(job, "cmd", text_strip_end(arena, line));
    return *line ? job : NULL;
}

static struct value *parse_variable(struct arena *arena, const char *line)
{
    size_t name_length = strcspn(line, BLANKS "=");
    const char *equals = skip_blanks(line + name_length);
    if (*line == '#' || *equals != '=')
        return NULL;
    struct value *variable = dict_new(arena);
    dict_set(variable, "name", value_string_n(arena, line, name_length));
    dict_set_string(variable, "value", text_strip(arena, equals + 1));
    return variable;
}

/* NULL when there are no comment lines. */
static const char *comment_of(const struct value *lines)
{
    struct arena *arena = lines->arena;
    struct value *parts = list_new(arena);
    LIST_EACH (line, lines) {
        const char *text = line->text + strspn(line->text, "#" BLANKS);
        const char *mark = strstr(text, IDENTIFIER);
        if (mark)
            text = arena_copy(arena, text, (size_t)(mark - text));
        if (*skip_blanks(line->text))
            list_add_string(parts, text_strip_end(arena, text));
    }
    return parts->length > 0 ? text_join(arena, parts, "\n") : NULL;
}

static void add_entry(struct parser *parser, struct cron_entry entry)
{
    struct cron_entry *kept = ARENA_NEW(parser->arena, struct cron_entry);
    *kept = entry;
    kept->first_line = parser->lines_used;
    kept->is_managed = parser->is_managed;
    parser->lines_used += entry.lines->length;
    list_add(parser->entries, value_object(parser->arena, NULL, kept));
}

/* No job claims the pending lines, so each is an entry of its own. */
static void release_pending(struct parser *parser)
{
    LIST_EACH (line, parser->pending) {
        struct value *lines = list_of_strings(parser->arena, line->text, NULL);
        add_entry(parser, (struct cron_entry){ .type = CRON_OTHER, .name = line->text, .lines = lines });
    }
    parser->pending = list_new(parser->arena);
    parser->identifier = NULL;
}

static void add_job(struct parser *parser, struct value *job, struct value *line, bool commented)
{
    /* Above the marker, comments are as often about the whole table. */
    if (!parser->is_managed && !parser->identifier)
        release_pending(parser);
    dict_set_string(job, "identifier", parser->identifier);
    dict_set_string(job, "comment", comment_of(parser->pending));
    dict_set_bool(job, "commented", commented);
    list_add(parser->pending, line);
    const char *name = parser->identifier ? parser->identifier : dict_text(job, "cmd", "");
    add_entry(parser, (struct cron_entry){ .type = CRON_JOB, .name = name, .fields = job, .lines = parser->pending });
    parser->pending = list_new(parser->arena);
    parser->identifier = NULL;
}

/* A job that someone has put a # in front of. Its identifier must not pass to the next job. */
static bool is_switched_off_by_hand(const struct parser *parser, const char *comment)
{
    const char *text = comment + strspn(comment, parser->identifier ? "#" BLANKS : "#");
    return parse_job(parser->arena, text) != NULL;
}

static void parse_other_line(struct parser *parser, struct value *line)
{
    const char *text = skip_blanks(line->text);
    const char *mark = strstr(text, IDENTIFIER);
    if (mark && parser->identifier)
        release_pending(parser);
    list_add(parser->pending, line);
    if (value_is_text(line, CRON_MARKER)) {
        release_pending(parser);
        parser->is_managed = true;
    } else if (*text != '#') {
        if (*text || !parser->identifier)
            release_pending(parser);
    } else if (mark && *skip_blanks(mark + strlen(IDENTIFIER))) {
        parser->identifier = text_strip(parser->arena, mark + strlen(IDENTIFIER));
    } else if (is_switched_off_by_hand(parser, text)) {
        release_pending(parser);
    }
}

static void parse_line(struct parser *parser, struct value *line)
{
    const char *text = skip_blanks(line->text);
    const char *disabled = text_after(text, DISABLED);
    struct value *variable = parse_variable(parser->arena, text);
    struct value *job = parse_job(parser->arena, disabled ? disabled : text);
    if (variable) {
        release_pending(parser);
        add_entry(parser, (struct cron_entry){ .type = CRON_VARIABLE,
                                               .name = dict_text(variable, "name", ""),
                                               .fields = variable,
                                               .lines = list_of_strings(parser->arena, line->text, NULL) });
    } else if (job) {
        add_job(parser, job, line, disabled != NULL);
    } else {
        parse_other_line(parser, line);
    }
}

struct crontab crontab_parse(struct arena *arena, const char *user, const char *text)
{
    struct parser parser = { .arena = arena, .entries = list_new(arena), .pending = list_new(arena) };
    /* To cron, a carriage return is part of its line. */
    struct value *lines = text_split(arena, text, "\n");
    if (lines->length > 0 && lines->items[lines->length - 1]->length == 0)
        list_remove(lines, lines->length - 1);
    LIST_EACH (line, lines)
        parse_line(&parser, line);
    release_pending(&parser);
    return (struct crontab){ .user = user, .text = text, .entries = parser.entries };
}

const char *crontab_render(const struct crontab *crontab)
{
    struct buf out = { .arena = crontab->entries->arena };
    LIST_EACH (item, crontab->entries) {
        const struct cron_entry *entry = item->object;
        LIST_EACH (line, entry->lines)
            buf_printf(&out, "%s\n", line->text);
    }
    return buf_text(&out);
}

/* Below the marker, in Salt's order. */
enum part {
    PART_VARIABLES,
    PART_TIMED,
    PART_SPECIAL,
};

static enum part part_of(const struct value *fields)
{
    if (!dict_get(fields, "cmd"))
        return PART_VARIABLES;
    return dict_get(fields, "spec") ? PART_SPECIAL : PART_TIMED;
}

static bool is_marker(const struct cron_entry *entry)
{
    return entry->type == CRON_OTHER && text_equal(entry->name, CRON_MARKER);
}

struct value *crontab_describe(const struct crontab *crontab)
{
    static const char *const listed[] = { "pre", "crons", "special", "env" };
    static const char *const names[] = { [PART_VARIABLES] = "env", [PART_TIMED] = "crons", [PART_SPECIAL] = "special" };
    struct value *parts = dict_new(crontab->entries->arena);
    for (size_t index = 0; index < ARRAY_LENGTH(listed); index++)
        dict_child_list(parts, listed[index]);
    LIST_EACH (item, crontab->entries) {
        const struct cron_entry *entry = item->object;
        if (!entry->is_managed && !is_marker(entry))
            list_extend(dict_get(parts, "pre"), entry->lines);
        else if (entry->fields)
            list_add(dict_get(parts, names[part_of(entry->fields)]), entry->fields);
    }
    return parts;
}

void crontab_insert(struct crontab *crontab, size_t index, struct value *lines)
{
    struct cron_entry *entry = ARENA_NEW(crontab->entries->arena, struct cron_entry);
    *entry = (struct cron_entry){ .type = CRON_OTHER, .name = "", .lines = lines };
    list_insert(crontab->entries, index, value_object(crontab->entries->arena, NULL, entry));
}

void cron_entry_remove(struct cron_entry *entry)
{
    entry->lines = list_new(entry->lines->arena);
}

static struct value *comment_lines(const struct value *job)
{
    const char *comment = dict_text(job, "comment", "");
    const char *identifier = dict_text(job, "identifier", NULL);
    if (!*comment && !identifier)
        return list_new(job->arena);
    struct buf out = { .arena = job->arena };
    buf_add_char(&out, '#');
    if (*comment)
        buf_printf(&out, " %s", text_replace(job->arena, comment, "\n", "\n# "));
    if (identifier)
        buf_printf(&out, " " IDENTIFIER "%s", identifier);
    return text_split(job->arena, buf_text(&out), "\n");
}

/* Adds a time, and the blanks that follow the next field of the old line. */
static void add_time(struct buf *out, const char *time, const char **old)
{
    const char *gap = *old + strcspn(*old, BLANKS);
    *old = skip_blanks(gap);
    buf_add_text(out, time);
    if (*old > gap)
        buf_add(out, gap, (size_t)(*old - gap));
    else
        buf_add_char(out, ' ');
}

/* With the indentation and spacing of the `old` line, which may be empty. */
static const char *job_line(const struct value *job, const char *old)
{
    struct buf out = { .arena = job->arena };
    buf_add(&out, old, strspn(old, BLANKS));
    old = skip_blanks(old);
    if (dict_flag(job, "commented", false))
        buf_add_text(&out, DISABLED);
    const char *spec = dict_text(job, "spec", NULL);
    if (spec)
        add_time(&out, spec, &old);
    for (size_t field = 0; !spec && field < CRON_TIME_FIELDS; field++)
        add_time(&out, dict_text(job, cron_time_names[field], "*"), &old);
    buf_add_text(&out, dict_text(job, "cmd", ""));
    return buf_text(&out);
}

static struct value *job_lines(const struct value *job)
{
    struct value *lines = comment_lines(job);
    list_add_string(lines, job_line(job, ""));
    return lines;
}

struct value *cron_job_as_read(const struct value *job)
{
    const char *text = arena_printf(job->arena, CRON_MARKER "\n%s\n", text_join(job->arena, job_lines(job), "\n"));
    const struct value *entries = crontab_parse(job->arena, NULL, text).entries;
    const struct cron_entry *last = entries->items[entries->length - 1]->object;
    return last->type == CRON_JOB ? last->fields : NULL;
}

static void add_to_part(struct crontab *crontab, enum part part, struct value *lines)
{
    size_t place = 0;
    LIST_EACH (item, crontab->entries) {
        const struct cron_entry *entry = item->object;
        bool counts = entry->is_managed && entry->fields;
        /* A variable only holds for the jobs below it. */
        if (counts && part == PART_VARIABLES && entry->type == CRON_JOB)
            break;
        if (is_marker(entry) || (counts && part_of(entry->fields) <= part))
            place = item_index + 1;
    }
    if (place == 0) {
        crontab_insert(crontab, crontab->entries->length, list_of_strings(lines->arena, CRON_MARKER, NULL));
        place = crontab->entries->length;
    }
    crontab_insert(crontab, place, lines);
}

void crontab_add_job(struct crontab *crontab, const struct value *job)
{
    add_to_part(crontab, part_of(job), job_lines(job));
}

void crontab_add_variable(struct crontab *crontab, const char *name, const char *value)
{
    struct arena *arena = crontab->entries->arena;
    add_to_part(crontab, PART_VARIABLES, list_of_strings(arena, arena_printf(arena, "%s=%s", name, value), NULL));
}

static bool same_field(const struct value *a, const struct value *b, const char *name)
{
    return text_equal(dict_text(a, name, ""), dict_text(b, name, ""));
}

void cron_entry_set_job(struct cron_entry *entry, const struct value *job)
{
    const char *old = entry->lines->items[entry->lines->length - 1]->text;
    list_remove(entry->lines, entry->lines->length - 1);
    if (!same_field(entry->fields, job, "comment") || !same_field(entry->fields, job, "identifier"))
        entry->lines = comment_lines(job);
    list_add_string(entry->lines, job_line(job, part_of(job) == part_of(entry->fields) ? old : ""));
}

void cron_entry_set_value(struct cron_entry *entry, const char *value)
{
    const char *old = entry->lines->items[0]->text;
    int kept = (int)(skip_blanks(strchr(old, '=') + 1) - old);
    list_set(entry->lines, 0, value_printf(entry->lines->arena, "%.*s%s", kept, old, value));
}
