/* The table of Salt's minion settings: each one's type, its default, and how far pinch supports it. */
#pragma once

#include <stddef.h>
#include <stdint.h>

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
enum setting_support {
    SETTING_HONOURED,
    SETTING_INERT,   /* it does nothing on a minion of Salt's either, so nobody mentions it */
    SETTING_MOOT,    /* it tunes a part that pinch does not have: only the daemon and the doctor say so */
    SETTING_IGNORED, /* a warning: no job's result depends on it */
    SETTING_STOPS,   /* the work that depends on it is refused, and the rest goes on */
    SETTING_REFUSED, /* no start: doing without it would be less safe */
};

/* When the lack of support matters. At other times the setting is inert. */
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
    uint8_t support;      /* enum setting_support */
    uint8_t condition;    /* enum setting_condition */
    uint8_t entries;      /* enum setting_entries */
    const char *stops;    /* kinds of work between spaces, as in states/job/unsupported.h */
    const char *reason;   /* for a setting that is ignored, stops work or is refused */
    const char *choices;  /* the words allowed, between spaces, or NULL */
};

extern const struct setting settings[];
extern const size_t setting_count;

/* By its exact name, or NULL. */
const struct setting *setting_find(const char *name);
