#pragma once

#include "common/err.h"
#include "common/value.h"

enum setting_type {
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
    SETTING_MOOT,    /* it tunes a part that pinch does not have: only the daemon and the doctor say so */
    SETTING_IGNORED, /* a warning */
    SETTING_REFUSED, /* no start: doing without it would be less safe */
};

struct setting {
    const char *name;     /* "pinch:x" for x under the key `pinch` */
    uint8_t type;         /* enum setting_type */
    const char *fallback; /* as text, and "" for an empty list or dict; NULL leaves the setting out */
    uint8_t stance;       /* enum setting_stance */
    const char *reason;   /* for a setting that is ignored or refused */
    const char *choices;  /* the words allowed, between spaces, or NULL */
};

extern const struct setting settings[];
extern const size_t setting_count;

/* Whether Salt has this setting and the table above does not. `*reason` is NULL for one that is moot. */
bool setting_is_foreign(struct arena *arena, const char *name, const char **reason);

/* The origin of a setting that a flag gave. */
#define ORIGIN_COMMAND_LINE "the command line"

struct remarks {
    struct value *warnings;
    struct value *moot; /* names */
};

/* The settings that were given, checked and typed, over the defaults. `origins` maps a setting to its file. */
int settings_resolve(struct arena *arena, const struct value *given, const struct value *origins, struct value **ret,
                     const struct remarks *remarks, struct err *err);
