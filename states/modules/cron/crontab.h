/* The text of a crontab as a series of entries, each of which can be edited while all other lines stay. */
#pragma once

#include "common/base/value.h"

#define CRON_MARKER "# Lines below here are managed by Salt, do not edit"
#define CRON_TIME_FIELDS 5
extern const char *const cron_time_names[CRON_TIME_FIELDS];

enum cron_entry_type {
    CRON_JOB,      /* with the comment lines above it */
    CRON_VARIABLE, /* one line */
    CRON_OTHER,    /* any other line */
};

struct cron_entry {
    enum cron_entry_type type;
    const char *name;     /* a job's identifier or else its command; a variable's name; the text of another line */
    struct value *fields; /* of a job or variable, as cron.list_tab gives them */
    struct value *lines;  /* editing this list edits the table; an empty one removes the entry */
    size_t first_line;    /* as the table was read */
    bool is_managed;      /* it lies below the marker */
};

struct crontab {
    const char *user;
    const char *text;      /* as it was read */
    struct value *entries; /* as objects */
};

struct crontab crontab_parse(struct arena *arena, const char *user, const char *text);
/* With all edits. */
const char *crontab_render(const struct crontab *crontab);
/* As cron.list_tab: pre, crons, special and env. */
struct value *crontab_describe(const struct crontab *crontab);

void crontab_insert(struct crontab *crontab, size_t index, struct value *lines);
void cron_entry_remove(struct cron_entry *entry);

/* The fields that a job has once it is written and read again. */
struct value *cron_job_as_read(const struct value *job);
/* Each adds the marker if it is missing, and keeps Salt's order: variables, timed jobs, special jobs. */
void crontab_add_job(struct crontab *crontab, const struct value *job);
void crontab_add_variable(struct crontab *crontab, const char *name, const char *value);
/* The entry keeps its place and its spacing. */
void cron_entry_set_job(struct cron_entry *entry, const struct value *job);
void cron_entry_set_value(struct cron_entry *entry, const char *value);
