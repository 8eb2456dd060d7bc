/* status.*: what the kernel counts. */
#include <ctype.h>
#include <math.h>
#include <sched.h>
#include <time.h>
#include <utmpx.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/fs/read.h"
#include "states/core/function.h"

#define SECONDS_A_DAY 86400

/* A list of each line's words. */
static int read_table(struct arena *arena, const char *path, struct value **ret, struct err *err)
{
    struct value *content;
    if (fs_read_file(arena, path, FS_READ_MAX, &content, err) < 0)
        return -1;
    const struct value *lines = text_lines(arena, content->text, content->length);
    *ret = list_new(arena);
    LIST_EACH (line, lines) {
        struct value *words = text_words(arena, text_replace(arena, line->text, ":", " "));
        if (words->length > 1)
            list_add(*ret, words);
    }
    if ((*ret)->length == 0)
        return err_set(err, "%s is empty", path);
    return 0;
}

static struct value *as_number(struct value *word)
{
    int64_t integer;
    double real;
    if (text_to_int(word->text, 10, &integer))
        return value_int(word->arena, integer);
    if (isdigit((unsigned char)*word->text) && text_to_float(word->text, &real))
        return value_float(word->arena, real);
    return word;
}

/* The words from `first` on, under `names`. */
static struct value *labelled(const struct value *words, size_t first, const char *names)
{
    struct value *dict = dict_new(words->arena);
    struct value *keys = text_words(words->arena, names);
    LIST_EACH (key, keys) {
        if (first + key_index < words->length)
            dict_put(dict, key, as_number(words->items[first + key_index]));
    }
    return dict;
}

static int64_t count_logins(void)
{
    int64_t count = 0;
    setutxent();
    for (const struct utmpx *record; (record = getutxent());)
        count += record->ut_type == USER_PROCESS;
    endutxent();
    return count;
}

static int status_uptime(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *rows;
    if (read_table(call->arena, "/proc/uptime", &rows, err) < 0)
        return -1;
    int64_t seconds = strtoll(rows->items[0]->items[0]->text, NULL, 10);
    double whole;
    double fraction = modf(clock_wall_seconds() - (double)seconds, &whole);
    time_t boot = (time_t)whole;
    struct tm utc;
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%S", gmtime_r(&boot, &utc));
    int minutes = (int)(seconds % SECONDS_A_DAY / 60);
    *ret = dict_new(call->arena);
    dict_set_int(*ret, "seconds", seconds);
    dict_set(*ret, "since_iso", value_printf(call->arena, "%s.%06d", date, (int)(fraction * 1e6)));
    dict_set_int(*ret, "since_t", boot);
    dict_set_int(*ret, "days", seconds / SECONDS_A_DAY);
    dict_set(*ret, "time", value_printf(call->arena, "%d:%d", minutes / 60, minutes % 60));
    dict_set_int(*ret, "users", count_logins());
    return 0;
}

static int status_loadavg(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *rows;
    if (read_table(call->arena, "/proc/loadavg", &rows, err) < 0)
        return -1;
    *ret = labelled(rows->items[0], 0, "1-min 5-min 15-min");
    return 0;
}

static void add_memory(struct value *all, struct value *words)
{
    struct value *figure = dict_child(all, words->items[0]->text);
    dict_set(figure, "value", words->items[1]);
    if (words->length > 2)
        dict_set(figure, "unit", words->items[2]);
}

static void add_counter(struct value *all, struct value *words)
{
    dict_put(all, words->items[0], as_number(words->items[1]));
}

static void add_cpu(struct value *all, struct value *words)
{
    const char *name = words->items[0]->text;
    if (text_equal(name, "cpu")) {
        dict_set(all, name, labelled(words, 1, "user nice system idle iowait irq softirq steal"));
    } else if (text_equal(name, "intr") || text_equal(name, "softirq")) {
        dict_set(all, name, labelled(words, 1, "total"));
        struct value *counts = dict_child_list(dict_get(all, name), *name == 'i' ? "irqs" : "softirqs");
        for (size_t index = 2; index < words->length; index++)
            list_add(counts, as_number(words->items[index]));
    } else {
        add_counter(all, words);
    }
}

static void add_disk(struct value *all, struct value *words)
{
    if (words->length > 2)
        dict_put(all, words->items[2],
                 labelled(words, 0,
                          "major minor device reads_issued reads_merged sectors_read ms_spent_reading "
                          "writes_completed writes_merged sectors_written ms_spent_writing io_in_progress "
                          "ms_spent_in_io weighted_ms_spent_in_io"));
}

static void add_interface(struct value *all, struct value *words)
{
    if (as_number(words->items[1])->type == V_INT)
        dict_put(all, words->items[0],
                 labelled(words, 0,
                          "iface rx_bytes rx_packets rx_errs rx_drop rx_fifo rx_frame rx_compressed rx_multicast "
                          "tx_bytes tx_packets tx_errs tx_drop tx_fifo tx_colls tx_carrier tx_compressed"));
}

enum table {
    TABLE_MEMORY,
    TABLE_VM,
    TABLE_CPU,
    TABLE_DISKS,
    TABLE_INTERFACES
};

static int status_table(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static const struct {
        const char *path;
        void (*add)(struct value *all, struct value *words);
    } tables[] = {
        [TABLE_MEMORY] = { "/proc/meminfo", add_memory },
        [TABLE_VM] = { "/proc/vmstat", add_counter },
        [TABLE_CPU] = { "/proc/stat", add_cpu },
        [TABLE_DISKS] = { "/proc/diskstats", add_disk },
        [TABLE_INTERFACES] = { "/proc/net/dev", add_interface },
    };
    struct value *rows;
    if (read_table(call->arena, tables[call->function->variant].path, &rows, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    LIST_EACH (words, rows)
        tables[call->function->variant].add(*ret, words);
    return 0;
}

static int status_cpuinfo(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *content;
    if (fs_read_file(call->arena, "/proc/cpuinfo", FS_READ_MAX, &content, err) < 0)
        return -1;
    *ret = text_fields(call->arena, text_lines(call->arena, content->text, content->length), ':');
    if (dict_get(*ret, "flags"))
        dict_set(*ret, "flags", text_words(call->arena, dict_text(*ret, "flags", "")));
    return 0;
}

static int status_nproc(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    *ret = value_int(call->arena, known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN));
    return 0;
}

static int status_version(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *content;
    if (fs_read_file(call->arena, "/proc/version", FS_READ_MAX, &content, err) < 0)
        return -1;
    *ret = value_string(call->arena, text_strip(call->arena, content->text));
    return 0;
}

struct time_args {
    const char *format;
};

static const struct param time_params[] = {
    PARAM(time_args, format, P_STRING, .fallback = "%A, %d. %B %Y %I:%M%p", .doc = "As for strftime."),
};

static int status_time(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct time_args *args = bound;
    *ret = value_string(call->arena, clock_format_local(call->arena, args->format, clock_wall_seconds()));
    return 0;
}

static const struct function status_functions[] = {
    { "status.uptime", status_uptime, .doc = "Return how long the host has been up." },
    { "status.loadavg", status_loadavg, .doc = "Return the load averages." },
    { "status.meminfo", status_table, .doc = "Return the kernel's memory figures.", .variant = TABLE_MEMORY },
    { "status.vmstats", status_table, .doc = "Return the virtual memory counters.", .variant = TABLE_VM },
    { "status.cpustats", status_table, .doc = "Return processor times and interrupts.", .variant = TABLE_CPU },
    { "status.diskstats", status_table, .doc = "Return each disk's counters.", .variant = TABLE_DISKS },
    { "status.netdev", status_table, .doc = "Return each interface's counters.", .variant = TABLE_INTERFACES },
    { "status.cpuinfo", status_cpuinfo, .doc = "Describe the last processor." },
    { "status.nproc", status_nproc, .doc = "Return the number of processors that the minion may use." },
    { "status.version", status_version, .doc = "Return the kernel's version line." },
    { "status.time", status_time, SIGNATURE(time_args, time_params), .doc = "Return the local time as text." },
};
REGISTER_FUNCTIONS(status_functions);
