#pragma once

#include "common/base/err.h"
#include "common/base/value.h"

enum setting_type {
    S_UNREAD, /* pinch does not read its value */
    S_ANY,
    S_TEXT,
    S_PATH, /* placed below root_dir */
    S_BOOL,
    S_INT,
    S_NUMBER,
    S_LEVEL, /* of the log */
    S_LIST,  /* a lone value becomes a list of one */
    S_DICT,
};

/* What happens when a setting is given a value other than its default. */
enum setting_stance {
    SETTING_HONOURED,
    SETTING_INERT,   /* it does nothing on a minion of Salt's either, so nobody mentions it */
    SETTING_MOOT,    /* it tunes a part that pinch does not have: only the daemon and the doctor say so */
    SETTING_IGNORED, /* a warning: no job's result depends on it */
    SETTING_STOPS,   /* the work that depends on it is refused, and the rest goes on */
    SETTING_REFUSED, /* no start: doing without it would be less safe */
};

/* When a stance applies. At other times the setting is inert. */
enum setting_condition {
    ALWAYS,
    WITH_MASTER, /* a daemon has one even when its files are local */
    WITH_LOCAL_FILES,
};

/* What the entries of a list that restricts something look like. */
enum setting_entries {
    ENTRIES_ANY,
    ENTRIES_NAMES,
    ENTRIES_GLOBS,
    ENTRIES_REGEXES,
};

struct setting {
    const char *name;     /* "pinch:x" for x under the key `pinch`; without a type, globs between spaces */
    uint8_t type;         /* enum setting_type */
    const char *fallback; /* as text, and "" for an empty list or dict; NULL leaves the setting out */
    uint8_t stance;       /* enum setting_stance */
    uint8_t condition;    /* enum setting_condition */
    uint8_t entries;      /* enum setting_entries */
    const char *stops;    /* kinds of work between spaces, as in states/job/unsupported.h */
    const char *reason;   /* for a setting that is ignored, stops work or is refused */
    const char *choices;  /* the words allowed, between spaces, or NULL */
};

extern const struct setting settings[];
extern const size_t setting_count;

/* The origin of a setting that a flag gave. */
#define ORIGIN_COMMAND_LINE "the command line"

/* The settings that were given, checked and typed, over the defaults. `origins` maps a setting to its file. */
int settings_resolve(struct arena *arena, const struct value *given, const struct value *origins, struct value **ret,
                     struct err *err);
/* NULL when it has none. */
struct value *setting_default(struct arena *arena, const struct setting *setting);

struct remarks {
    struct value *warnings;
    struct value *moot; /* names */
};

/* Acts on the stance of each setting that `origins` names. Work that must stop is noted in `opts`. */
int settings_take_stances(struct value *opts, const struct value *origins, const struct remarks *remarks,
                          struct err *err);
