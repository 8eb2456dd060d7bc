/* pinch undo and pinch history. */
#include <stdio.h>

#include "agent/cli/local_job.h"
#include "agent/cli/setup.h"
#include "common/base/repr.h"

static const struct flag undo_flags[] = {
    { "dry-run", 'n', .doc = "Show what would be taken back, and change nothing." },
    { "force", 'f', .doc = "Restore a file also when it has changed since." },
    { 0 },
};

static const struct flag data_flags[] = {
    { "out", 0, "FORMAT", .doc = "json or yaml prints the same as data.", .alias = "output", .setting = "output" },
    { 0 },
};

typedef void report_printer(struct arena *arena, const struct value *report);

static int run_function(struct command_line *line, const char *function, struct value *keywords, report_printer *print,
                        struct err *err)
{
    struct value *arg = list_new(line->arena);
    dict_set_bool(keywords, "__kwarg__", true);
    list_add(arg, keywords);
    struct value *opts;
    struct local_job local;
    if (command_settings(line, CONFIG_STANDALONE, &opts, err) < 0 || command_become_user(opts, err) < 0 ||
        local_job_prepare(line, opts, &local, err) < 0 || local_job_run(&local, function, arg, err) < 0)
        return -1;
    if (!flag_given(line, "out"))
        print(line->arena, local.result);
    else if (local_job_show(line, &local, local.result, err) < 0)
        return -1;
    return local.retcode == RETCODE_OK ? EXIT_OK : EXIT_FAILED;
}

/* A file's name may hold what a terminal would obey. */
static const char *printable(struct arena *arena, struct value *text)
{
    const char *plain = value_str(arena, text);
    for (const char *at = plain; *at; at++) {
        if ((unsigned char)*at < ' ' || *at == 0x7F)
            return value_repr(arena, text);
    }
    return plain;
}

static void print_reasons(struct arena *arena, const char *title, const struct value *section)
{
    DICT_EACH (pair, section)
        printf("  %-9s %s: %s\n", title, printable(arena, pair->key), printable(arena, pair->value));
}

static void print_undo(struct arena *arena, const struct value *report)
{
    const struct value *changes = dict_get(report, "changes");
    const struct value *refused = dict_get(report, "refused");
    bool dry_run = dict_flag(report, "dry_run", false);
    printf("%s job %s:\n", dry_run ? "Would undo" : "Undoing", dict_text(report, "jid", ""));
    DICT_EACH (pair, changes)
        printf("  %-9s %s\n", pair->value->text, printable(arena, pair->key));
    print_reasons(arena, "kept", dict_get(report, "kept"));
    print_reasons(arena, "refused", refused);

    const struct value *irreversible = dict_get(report, "irreversible");
    if (list_length(irreversible) > 0 || dict_flag(report, "journal_full", false))
        puts("Cannot be taken back:");
    LIST_EACH (state, irreversible)
        printf("  %s: %s\n", dict_text(state, "function", ""), printable(arena, dict_get(state, "id")));
    if (dict_flag(report, "journal_full", false))
        puts("  the changes after the journal was full");
    printf("%zu %s, %zu refused.\n", dict_length(changes), dry_run ? "to take back" : "taken back",
           dict_length(refused));
    DICT_EACH (pair, refused) {
        if (value_is_text(pair->value, "it has changed since")) {
            puts("--force also takes back what has changed since.");
            break;
        }
    }
}

static int run_undo(struct command_line *line, struct err *err)
{
    if (list_length(line->words) > 1)
        return err_set_kind(err, ERR_USAGE, "give at most one job id");
    struct value *keywords = dict_new(line->arena);
    dict_set_string(keywords, "jid", value_text(list_at(line->words, 0)));
    dict_set_bool(keywords, "force", flag_given(line, "force"));
    dict_set_bool(keywords, "test", flag_given(line, "dry-run"));
    return run_function(line, "pinch.undo", keywords, print_undo, err);
}

static void print_history(struct arena *arena, const struct value *jobs)
{
    if (list_length(jobs) == 0)
        puts("No run has changed this host.");
    else
        printf("%-20s  %-19s  %5s  %5s  %s\n", "JID", "TIME", "FILES", "OTHER", "STATUS");
    LIST_EACH (job, jobs) {
        const char *time = dict_text(job, "time", "");
        const char *undoes = dict_text(job, "undoes", NULL);
        printf("%-20s  %.10s %.8s  %5lld  %5lld  %s%s\n", dict_text(job, "jid", ""), time,
               *time ? time + sizeof "YYYY-MM-DD" : "", (long long)dict_int(job, "files", 0),
               (long long)dict_int(job, "irreversible", 0), dict_text(job, "status", ""),
               undoes ? arena_printf(arena, " (undo of %s)", undoes) : "");
    }
}

static int run_history(struct command_line *line, struct err *err)
{
    return run_function(line, "pinch.history", dict_new(line->arena), print_history, err);
}

const struct command undo_command = {
    .name = "undo",
    .usage = "[JID]",
    .summary = "Take back the file changes of a run.",
    .details = "Without a JID, the latest run that is not undone yet; 'pinch history' lists them all.\n"
               "Commands, packages, services and users are listed, not taken back.\n"
               "Exits with 1 when a file is refused.\n",
    .flags = { undo_flags, config_flags, data_flags },
    .run = run_undo,
};

const struct command history_command = {
    .name = "history",
    .summary = "List the runs that changed this host.",
    .details = "FILES counts the paths that 'pinch undo' can take back, OTHER the states that it cannot.\n",
    .flags = { config_flags, data_flags },
    .run = run_history,
};
