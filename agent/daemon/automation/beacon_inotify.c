/* The inotify beacon. */
#include <limits.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "agent/daemon/automation/beacon.h"
#include "common/base/buf.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "common/text/glob.h"
#include "common/text/regex.h"

#define DEFAULT_MASK (IN_CREATE | IN_DELETE | IN_MODIFY)
#define EVENTS_PER_LOOK_MAX 4096

static const struct {
    const char *name;
    uint32_t bit;
} changes[] = {
    { "ACCESS", IN_ACCESS },
    { "MODIFY", IN_MODIFY },
    { "ATTRIB", IN_ATTRIB },
    { "CLOSE_WRITE", IN_CLOSE_WRITE },
    { "CLOSE_NOWRITE", IN_CLOSE_NOWRITE },
    { "OPEN", IN_OPEN },
    { "MOVED_FROM", IN_MOVED_FROM },
    { "MOVED_TO", IN_MOVED_TO },
    { "CREATE", IN_CREATE },
    { "DELETE", IN_DELETE },
    { "DELETE_SELF", IN_DELETE_SELF },
    { "MOVE_SELF", IN_MOVE_SELF },
    { "UNMOUNT", IN_UNMOUNT },
    { "IGNORED", IN_IGNORED },
    { "EXCL_UNLINK", IN_EXCL_UNLINK },
    { "ONESHOT", IN_ONESHOT },
    { "ONLYDIR", IN_ONLYDIR },
    { "ISDIR", IN_ISDIR },
};

/* Folders come and go, so these are not in an arena. */
struct watch {
    struct watch *next;
    int number;
    const struct value *options;
    char path[];
};

struct watches {
    int fd;
    struct watch *first;
};

static uint32_t bit_named(const char *name)
{
    for (size_t index = 0; name && index < ARRAY_LENGTH(changes); index++) {
        if (strcasecmp(changes[index].name, name) == 0)
            return changes[index].bit;
    }
    return 0;
}

static uint32_t mask_of(const struct value *options)
{
    const struct value *names = dict_get(options, "mask");
    uint32_t mask = bit_named(value_text(names));
    LIST_EACH (name, names)
        mask |= bit_named(value_text(name));
    return mask ? mask : DEFAULT_MASK;
}

static int check(const struct value *config, struct err *err)
{
    if (dict_length(dict_get(config, "files")) == 0)
        return err_set(err, "Configuration for inotify beacon must include files.");
    DICT_EACH (file, dict_get(config, "files")) {
        if (!value_text(file->key))
            return err_set(err, "%s is not a path", value_repr(err->arena, file->key));
        LIST_EACH (name, dict_get(file->value, "mask")) {
            if (!bit_named(value_text(name)))
                return err_set(err, "Configuration for inotify beacon invalid mask option %s.",
                               value_str(err->arena, name));
        }
    }
    return 0;
}

static bool matches_regex(struct arena *arena, const char *pattern, const char *path)
{
    struct err err = { .arena = arena };
    int found = regex_test(pattern, 0, REGEX_SEARCH, path, &err);
    if (found < 0)
        log_warning("The inotify beacon cannot exclude %s: %s", pattern, err.text);
    return found > 0;
}

/* A rule is a glob, the start of a path, or {PATTERN: {regex: True}}. */
static bool rule_excludes(struct arena *arena, const struct value *rule, const char *path)
{
    const struct entry *detailed = dict_at(rule, 0);
    const char *text = value_str(arena, detailed ? detailed->key : rule);
    if (detailed && dict_flag(detailed->value, "regex", false))
        return matches_regex(arena, text, path);
    if (strchr(text, '*'))
        return glob_match(text, path);
    return text_starts_with(path, text);
}

static bool is_excluded(struct arena *arena, const struct value *options, const char *path)
{
    LIST_EACH (rule, dict_get(options, "exclude")) {
        if (rule_excludes(arena, rule, path))
            return true;
    }
    return false;
}

static struct watch **find(struct watches *watches, int number)
{
    struct watch **place = &watches->first;
    while (*place && (*place)->number != number)
        place = &(*place)->next;
    return place;
}

static void forget(struct watch **place)
{
    struct watch *watch = *place;
    *place = watch->next;
    free(watch);
}

static int add_watch(struct arena *parent, struct watches *watches, const char *path, const struct value *options,
                     struct err *err)
{
    bool grows = dict_flag(options, "auto_add", false);
    int number = inotify_add_watch(watches->fd, path, mask_of(options) | (grows ? IN_CREATE | IN_MOVED_TO : 0));
    if (number < 0 && errno == ENOSPC)
        return err_set(err, "watching %s: fs.inotify.max_user_watches is reached", path);
    if (number < 0)
        return errno == ENOENT || errno == ENOTDIR ? 0 : err_sys(err, errno, "watch", path);
    struct watch **place = find(watches, number);
    if (*place)
        forget(place);
    struct watch *watch = malloc(sizeof *watch + strlen(path) + 1);
    if (!watch)
        return err_sys(err, errno, "watch", path);
    *watch = (struct watch){ .next = watches->first, .number = number, .options = options };
    memcpy(watch->path, path, strlen(path) + 1);
    watches->first = watch;

    AUTO_ARENA struct arena *arena = arena_scratch(parent);
    struct err passing = { .arena = arena };
    struct value *names = NULL;
    if (dict_flag(options, "recurse", false))
        (void)fs_list_folder(arena, path, &names, &passing);
    LIST_EACH (name, names) {
        const char *below = path_join(arena, path, name->text);
        struct stat status;
        if (lstat(below, &status) == 0 && S_ISDIR(status.st_mode) && !is_excluded(arena, options, below) &&
            add_watch(arena, watches, below, options, err) < 0)
            return -1;
    }
    return 0;
}

static void report(const struct look *look, const struct watch *watch, const char *path, uint32_t mask)
{
    struct buf change = { .arena = look->arena };
    for (size_t index = 0; index < ARRAY_LENGTH(changes); index++) {
        if (mask & changes[index].bit)
            buf_printf(&change, "%sIN_%s", change.length ? "|" : "", changes[index].name);
    }
    struct value *event = dict_new(look->arena);
    dict_set_string(event, "tag", watch->path);
    dict_set_string(event, "path", path);
    dict_set_string(event, "change", buf_text(&change));
    if (!dict_flag(look->config, "coalesce", false) || !list_contains(look->events, event))
        list_add(look->events, event);
}

static int take_event(const struct look *look, struct watches *watches, const struct inotify_event *event,
                      struct err *err)
{
    struct watch **place = find(watches, event->wd);
    const struct watch *watch = *place;
    if (event->mask & IN_Q_OVERFLOW)
        log_warning("The inotify beacon lost events: fs.inotify.max_queued_events is reached");
    if (!watch)
        return 0;
    const char *path =
        event->len ? path_join(look->arena, watch->path, event->name) : arena_strdup(look->arena, watch->path);
    bool excluded = is_excluded(look->arena, watch->options, path);
    if (!excluded && event->mask & (mask_of(watch->options) | IN_IGNORED | IN_UNMOUNT))
        report(look, watch, path, event->mask);
    if (event->mask & IN_IGNORED)
        forget(place);
    else if (!excluded && event->mask & IN_ISDIR && event->mask & (IN_CREATE | IN_MOVED_TO) &&
             dict_flag(watch->options, "auto_add", false))
        return add_watch(look->arena, watches, path, watch->options, err);
    return 0;
}

static bool is_watched(const struct watches *watches, const char *path)
{
    const struct watch *watch = watches->first;
    while (watch && !text_equal(watch->path, path))
        watch = watch->next;
    return watch != NULL;
}

static int look_at_files(const struct look *look, struct err *err)
{
    struct watches *watches = *look->memory;
    if (!watches) {
        int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
        if (fd < 0)
            return err_sys(err, errno, "inotify_init", NULL);
        *look->memory = watches = ARENA_NEW(look->lasting, struct watches);
        watches->fd = fd;
    }
    _Alignas(struct inotify_event) char bytes[16384];
    ssize_t length;
    while (look->events->length < EVENTS_PER_LOOK_MAX && (length = read(watches->fd, bytes, sizeof bytes)) > 0) {
        for (const char *at = bytes; at < bytes + length;) {
            const struct inotify_event *event = (const void *)at;
            if (take_event(look, watches, event, err) < 0)
                return -1;
            at += sizeof *event + event->len;
        }
    }
    /* Also those that did not exist before, or were replaced. */
    DICT_EACH (file, dict_get(look->config, "files")) {
        const char *path = path_normal(look->arena, file->key->text);
        if (!is_watched(watches, path) && add_watch(look->arena, watches, path, file->value, err) < 0)
            return -1;
    }
    return 0;
}

const struct beacon inotify_beacon = { "inotify", check, look_at_files };
