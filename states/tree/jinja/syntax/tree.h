/* A parsed template. */
#pragma once

#include "common/base/value.h"

/* Of brackets and tags inside one another. */
#define JINJA_NESTING_MAX 100

struct builtin;

/* What `jinja_env` can set. */
struct syntax {
    const char *block_start, *block_end;
    const char *variable_start, *variable_end;
    const char *comment_start, *comment_end;
    const char *line_statement, *line_comment; /* NULL for none */
    const char *newline;
    bool trim_blocks, lstrip_blocks, keep_trailing_newline;
};

enum operation {
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_FLOOR_DIVIDE,
    OP_MODULO,
    OP_POWER,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_IN,
    OP_NOT_IN,
};

/* Each kind is followed by the fields that it uses. */
enum node_kind {
    NODE_CONSTANT,  /* value */
    NODE_NAME,      /* value */
    NODE_LIST,      /* items */
    NODE_TUPLE,     /* items */
    NODE_DICT,      /* items: key, value, key, value... */
    NODE_ATTRIBUTE, /* subject.value */
    NODE_ITEM,      /* subject[operand] */
    NODE_SLICE,     /* subject[items]: start, stop, step */
    NODE_CALL,      /* subject(items) */
    NODE_FILTER,    /* subject | value(items); in a filter or set block, the first has no subject */
    NODE_TEST,      /* subject is value(items) */
    NODE_NOT,       /* subject */
    NODE_SIGN,      /* operation subject */
    NODE_BINARY,    /* subject operation operand */
    NODE_AND,       /* subject, operand */
    NODE_OR,        /* subject, operand */
    NODE_CONCAT,    /* items */
    NODE_COMPARE,   /* subject, items: NODE_PART of operation and operand */
    NODE_CHOICE,    /* subject if condition else operand */

    NODE_PART,            /* a keyword argument, a parameter, a branch: see its owner */
    NODE_SPREAD,          /* *subject */
    NODE_SPREAD_KEYWORDS, /* **subject */

    NODE_TEXT,         /* value */
    NODE_PRINT,        /* subject */
    NODE_DO,           /* subject */
    NODE_IF,           /* items: NODE_PART of body and, but for else, condition */
    NODE_FOR,          /* target in subject if condition: body, else items */
    NODE_BREAK,        /* */
    NODE_CONTINUE,     /* */
    NODE_SET,          /* target = subject */
    NODE_SET_BLOCK,    /* target = body | subject */
    NODE_FILTER_BLOCK, /* body | subject */
    NODE_WITH,         /* items: NODE_PART of target and subject; body */
    NODE_AUTOESCAPE,   /* subject, body */
    NODE_GROUP,        /* body, in the same scope */
    NODE_MACRO,        /* value(items: NODE_PART of value and the default as subject) body */
    NODE_CALL_BLOCK,   /* the same without a name, and the call as subject */
    NODE_BLOCK,        /* value, body */
    NODE_EXTENDS,      /* subject */
    NODE_INCLUDE,      /* subject */
    NODE_IMPORT,       /* subject as target, through `builtin` for import_yaml and its kin */
    NODE_FROM,         /* subject, items: NODE_PART of value and target */
};

enum node_flag {
    WITH_CONTEXT = 1 << 0,
    IGNORE_MISSING = 1 << 1,
    RECURSIVE = 1 << 2,
    SCOPED = 1 << 3,
    REQUIRED = 1 << 4,
    /* The body names these variables, which exist only then. */
    USES_LOOP = 1 << 5,
    USES_CALLER = 1 << 6,
    USES_VARARGS = 1 << 7,
    USES_KWARGS = 1 << 8,
};

struct node {
    uint8_t kind;      /* enum node_kind */
    uint8_t operation; /* enum operation */
    uint16_t flags;    /* enum node_flag */
    uint32_t line;
    struct node *next; /* among items, or in a body */
    struct value *value;
    struct node *subject, *operand, *condition, *target, *items, *body;
    const struct builtin *builtin; /* NULL for a filter or test that does not exist */
};

struct tree {
    struct node *body;
    struct node *blocks; /* NODE_PART, each with a NODE_BLOCK as its subject */
};

struct syntax_error {
    const char *text;
    unsigned line;
};

/* The tree lives in `arena`. `uses` is NULL, or a list to fill as jinja_survey describes. */
bool jinja_parse(struct arena *arena, const struct syntax *syntax, const struct value *text, struct value *uses,
                 struct tree *ret, struct syntax_error *error);

const char *operation_symbol(enum operation operation);
