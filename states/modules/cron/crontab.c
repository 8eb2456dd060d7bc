/* Parsing, rendering and installing a user's crontab. */
#include "states/modules/cron/crontab.h"

#include <pwd.h>

#include "common/base/buf.h"
#include "common/base/text.h"
#include "states/host/turn.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

#define MARKER "# Lines below here are managed by Salt, do not edit"
#define IDENTIFIER "SALT_CRON_IDENTIFIER"
#define DISABLED "#DISABLED#"
#define BLANKS " \t"

const char *const cron_time_names[] = { "minute", "hour", "daymonth", "month", "dayweek" };

struct parser {
    struct arena *arena;
    struct value *parts;
    struct value *comments; /* since the last job */
    const char *identifier;
    struct buf unclaimed; /* the same lines as they stand */
};

static void parse_comment(struct parser *parser, const char *line)
{
    buf_printf(&parser->unclaimed, "%s\n", line);
    const char *text = line + strspn(line, "# \t");
    const char *mark = strstr(text, IDENTIFIER ":");
    if (mark && mark[strlen(IDENTIFIER ":")])
        parser->identifier = mark + strlen(IDENTIFIER ":");
    if (mark)
        text = text_strip_end(parser->arena, arena_copy(parser->arena, text, (size_t)(mark - text)));
    list_add_string(parser->comments, text);
}

static struct value *take_field(struct arena *arena, const char **line)
{
    size_t length = strcspn(*line, BLANKS);
    struct value *field = value_string_n(arena, *line, length);
    *line += length + strspn(*line + length, BLANKS);
    return field;
}

static bool parse_job(struct parser *parser, const char *line, bool commented)
{
    bool special = *line == '@';
    struct value *job = dict_new(parser->arena);
    if (special)
        dict_set(job, "spec", take_field(parser->arena, &line));
    for (size_t field = 0; !special && field < CRON_TIME_FIELDS; field++)
        dict_set(job, cron_time_names[field], take_field(parser->arena, &line));
    if (!*line)
        return false;
    dict_set_string(job, "identifier", parser->identifier);
    dict_set_string(job, "cmd", line);
    const char *comment = NULL;
    if (parser->comments->length > 0)
        comment = text_join(parser->arena, parser->comments, "\n");
    dict_set_string(job, "comment", comment);
    dict_set_bool(job, "commented", commented);
    list_add(dict_get(parser->parts, special ? "special" : "crons"), job);
    *parser =
        (struct parser){ parser->arena, parser->parts, list_new(parser->arena), .unclaimed.arena = parser->arena };
    return true;
}

static void parse_managed_line(struct parser *parser, const char *line)
{
    line += strspn(line, BLANKS);
    const char *disabled = text_after(line, DISABLED);
    size_t name_length = strcspn(line, BLANKS "=");
    const char *equals = line + name_length + strspn(line + name_length, BLANKS);
    if (*line != '#' && *equals == '=') {
        struct value *variable = dict_new(parser->arena);
        dict_set(variable, "name", value_string_n(parser->arena, line, name_length));
        dict_set_string(variable, "value", equals + 1);
        list_add(dict_get(parser->parts, "env"), variable);
    } else if (disabled) {
        if (!parse_job(parser, disabled, true))
            parse_comment(parser, line);
    } else if (*line == '#' || (*line && !parse_job(parser, line, false))) {
        parse_comment(parser, line);
    }
}

/* Only root may use -u with some crons, even to name oneself. */
static struct value *crontab_command(struct arena *arena, const char *user, const char *last)
{
    const struct passwd *self = getpwuid(getuid());
    if (self && text_equal(self->pw_name, user))
        return WORDS(arena, "crontab", last);
    return WORDS(arena, "crontab", "-u", user, last);
}

static int read_text(struct job *job, struct arena *arena, const char *user, const char **ret, struct err *err)
{
    *ret = "";
    /* An earlier state may yet add the user. If none does, installing the table fails. */
    if (!getpwnam(user))
        return 0;
    struct proc_result result;
    if (host_query(job, arena, &(struct proc_spec){ .argv = crontab_command(arena, user, "-l") }, &result, err) < 0)
        return -1;
    /* Taking any failure for an empty table would lose the jobs in it. */
    if (result.status != 0 && !strstr(result.err->text, "no crontab for") &&
        !strstr(result.err->text, "No such file or directory"))
        return err_set(err, "reading the crontab of %s: %s", user, tool_complaint(arena, &result));
    *ret = result.out->text;
    return 0;
}

int crontab_read(struct job *job, struct arena *arena, const char *user, struct crontab *ret, struct err *err)
{
    static const char *const part_names[] = { "pre", "crons", "special", "env" };
    *ret = (struct crontab){ .user = user, .parts = dict_new(arena) };
    if (read_text(job, arena, user, &ret->text, err) < 0)
        return -1;
    for (size_t index = 0; index < ARRAY_LENGTH(part_names); index++)
        dict_child_list(ret->parts, part_names[index]);
    struct parser parser = { arena, ret->parts, list_new(arena), .unclaimed.arena = arena };
    const struct value *lines = text_lines(arena, ret->text, strlen(ret->text));
    /* Some crons print the three-line heading that they add. */
    size_t heading = text_starts_with(ret->text, "# DO NOT EDIT THIS FILE - edit the master") ? 3 : 0;
    bool managed = false;
    LIST_EACH (line, lines) {
        if (value_is_text(line, MARKER))
            managed = true;
        else if (managed)
            parse_managed_line(&parser, line->text);
        else if (line_index >= heading)
            list_add(dict_get(ret->parts, "pre"), line);
    }
    ret->tail = buf_text(&parser.unclaimed);
    return 0;
}

static void render_job(struct buf *out, const struct value *job)
{
    const char *comment = dict_text(job, "comment", NULL);
    const char *identifier = dict_text(job, "identifier", NULL);
    if (comment || identifier) {
        buf_add_char(out, '#');
        if (!text_is_empty(comment))
            buf_printf(out, " %s", text_replace(out->arena, comment, "\n", "\n# "));
        if (identifier)
            buf_printf(out, " " IDENTIFIER ":%s", identifier);
        buf_add_char(out, '\n');
    }
    if (dict_flag(job, "commented", false))
        buf_add_text(out, DISABLED);
    const char *spec = dict_text(job, "spec", NULL);
    if (spec)
        buf_printf(out, "%s ", spec);
    for (size_t field = 0; !spec && field < CRON_TIME_FIELDS; field++)
        buf_printf(out, "%s ", dict_text(job, cron_time_names[field], "*"));
    buf_printf(out, "%s\n", dict_text(job, "cmd", ""));
}

const char *crontab_render(const struct crontab *crontab)
{
    struct buf out = { .arena = crontab->parts->arena };
    LIST_EACH (line, dict_get(crontab->parts, "pre"))
        buf_printf(&out, "%s\n", line->text);
    buf_add_text(&out, MARKER "\n");
    LIST_EACH (variable, dict_get(crontab->parts, "env")) {
        const char *value = dict_text(variable, "value", "");
        buf_printf(&out, "%s=%s\n", dict_text(variable, "name", ""), *value ? value : "\"\"");
    }
    LIST_EACH (job, dict_get(crontab->parts, "crons"))
        render_job(&out, job);
    LIST_EACH (job, dict_get(crontab->parts, "special"))
        render_job(&out, job);
    buf_add_text(&out, crontab->tail);
    return buf_text(&out);
}

struct installation {
    const char *user;
    const char *old;
    const char *new;
};

static int install_step(struct host *host, struct step *step, struct err *err)
{
    const struct installation *installation = step->data;
    const char *subject = arena_printf(host->arena, "the crontab of %s", installation->user);
    const char *present;
    if (turn_take(host->job, subject, err) < 0 ||
        read_text(host->job, host->arena, installation->user, &present, err) < 0)
        return -1;
    if (!text_equal(present, installation->old))
        return turn_outdated(host->job, subject, err);
    return tool_run(host, crontab_command(host->arena, installation->user, "-"), installation->new, err);
}

struct step *plan_crontab(struct plan *plan, const struct crontab *crontab, struct effect *effect, const char *text)
{
    struct installation *installation = ARENA_NEW(plan->arena, struct installation);
    *installation = (struct installation){ crontab->user, crontab->text, text };
    /* Debian's cron keeps the table in the first place, and cronie in the second. */
    effect_writes(effect, arena_printf(plan->arena, "/var/spool/cron/crontabs/%s", crontab->user));
    effect_writes(effect, arena_printf(plan->arena, "/var/spool/cron/%s", crontab->user));
    return plan_step(plan, effect, install_step, installation);
}
