/* pinch undo and pinch history. */
#include <stdio.h>

#include "agent/cli/local_job.h"
#include "agent/cli/setup.h"
#include "common/base/repr.h"
#include "common/base/text.h"

static const struct flag undo_flags[] = {
    { "dry-run", 'n', .doc = "Show what would be taken back, and change nothing." },
    { "partial", .doc = "Take back what can be, although something is refused." },
    { "force", 'f', .doc = "The same, and restore also what has changed since." },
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

static void print_irreversible(struct arena *arena, const struct value *states)
{
    if (list_length(states) > 0)
        puts("Cannot be taken back:");
    LIST_EACH (state, states)
        printf("  %s: %s\n", dict_text(state, "function", ""), printable(arena, dict_get(state, "id")));
}

static void print_undo(struct arena *arena, const struct value *report)
{
    const struct value *changes = dict_get(report, "changes");
    const struct value *refused = dict_get(report, "refused");
    size_t held_back = dict_length(dict_get(report, "held_back"));
    bool dry_run = dict_flag(report, "dry_run", false);
    printf("%s job %s:\n", dry_run ? "Would undo" : "Undoing", dict_text(report, "jid", ""));
    DICT_EACH (pair, changes)
        printf("  %-9s %s\n", pair->value->text, printable(arena, pair->key));
    print_reasons(arena, "kept", dict_get(report, "kept"));
    print_reasons(arena, "refused", refused);
    print_irreversible(arena, dict_get(report, "irreversible"));
    printf("%zu %s, %zu refused.\n", dict_length(changes), dry_run ? "to take back" : "taken back",
           dict_length(refused));
    if (held_back > 0)
        printf("Nothing is changed, because the undo cannot be whole. --partial takes back the other %zu.\n",
               held_back);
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
    if (list_length(line->words) == 1)
        dict_set(keywords, "jid", line->words->items[0]);
    if (flag_given(line, "partial"))
        dict_set_bool(keywords, "partial", true);
    if (flag_given(line, "force"))
        dict_set_bool(keywords, "force", true);
    if (flag_given(line, "dry-run"))
        dict_set_bool(keywords, "test", true);
    return run_function(line, "pinch.undo", keywords, print_undo, err);
}

/* Such as "file:3,pkg:1". States that cannot be taken back count as "other". */
static const char *counts_text(struct arena *arena, const struct value *job)
{
    struct value *words = list_new(arena);
    DICT_EACH (pair, dict_get(job, "counts"))
        list_add(words, value_printf(arena, "%s:%s", printable(arena, pair->key), value_str(arena, pair->value)));
    if (dict_int(job, "irreversible", 0) > 0)
        list_add(words, value_printf(arena, "other:%lld", (long long)dict_int(job, "irreversible", 0)));
    return words->length > 0 ? text_join(arena, words, ",") : "-";
}

static const char *call_text(struct arena *arena, const struct value *job)
{
    struct value *words = list_of_strings(arena, dict_text(job, "function", "-"), NULL);
    LIST_EACH (word, dict_get(job, "arguments"))
        list_add_string(words, printable(arena, word));
    if (dict_text(job, "undoes", NULL))
        list_add(words, value_printf(arena, "(undo of %s)", dict_text(job, "undoes", "")));
    return text_join(arena, words, " ");
}

static void print_heading(void)
{
    printf("%-20s  %-19s  %-11s  %-10s  %-16s  %s\n", "JID", "TIME", "STATUS", "USER", "CHANGES", "CALL");
}

static void print_job(struct arena *arena, const struct value *job)
{
    const char *time = dict_text(job, "time", "");
    const char *user = printable(arena, value_string(arena, dict_text(job, "user", "-")));
    printf("%-20s  %.10s %.8s  %-11s  %-10s  %-16s  %s\n", dict_text(job, "jid", "-"), time,
           *time ? time + sizeof "YYYY-MM-DD" : "", dict_text(job, "status", ""), user, counts_text(arena, job),
           call_text(arena, job));
}

static void print_history(struct arena *arena, const struct value *jobs)
{
    if (list_length(jobs) == 0)
        puts("No run has changed this host.");
    else
        print_heading();
    LIST_EACH (job, jobs)
        print_job(arena, job);
}

static void print_changes(struct arena *arena, const struct value *job)
{
    print_heading();
    print_job(arena, job);
    LIST_EACH (change, dict_get(job, "changes")) {
        printf("  %-10s ", dict_text(change, "change", ""));
        if (!value_is_text(dict_get(change, "kind"), "file"))
            printf("%s:", printable(arena, dict_get(change, "kind")));
        fputs(printable(arena, dict_get(change, "name")), stdout);
        if (dict_get(change, "to"))
            printf(" to %s", printable(arena, dict_get(change, "to")));
        putchar('\n');
    }
    print_irreversible(arena, dict_get(job, "not_reversible"));
}

static int run_history(struct command_line *line, struct err *err)
{
    if (list_length(line->words) > 1)
        return err_set_kind(err, ERR_USAGE, "give at most one job id");
    struct value *keywords = dict_new(line->arena);
    if (list_length(line->words) == 0)
        return run_function(line, "pinch.history", keywords, print_history, err);
    dict_set(keywords, "jid", line->words->items[0]);
    return run_function(line, "pinch.history", keywords, print_changes, err);
}

const struct command undo_command = {
    .name = "undo",
    .usage = "[JID]",
    .summary = "Take back the changes of a run.",
    .details = "Without a JID, the latest run that is not undone yet; 'pinch history' lists them all.\n"
               "Files, packages, services, accounts and host settings come back.\n"
               "Commands are listed, not taken back, unless their state has an 'undo' command.\n"
               "When anything is refused, it changes nothing unless told to go on, and exits with 1.\n",
    .flags = { undo_flags, config_flags, data_flags },
    .run = run_undo,
};

const struct command history_command = {
    .name = "history",
    .usage = "[JID]",
    .summary = "List the runs that changed this host.",
    .details = "With a JID, it lists what that run changed.\n"
               "CHANGES counts by kind what 'pinch undo' can take back, and as 'other' the states that it cannot.\n",
    .flags = { config_flags, data_flags },
    .run = run_history,
};
