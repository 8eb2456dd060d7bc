/* What the parts of the check share. */
#pragma once

#include "states/core/lookup.h"
#include "states/tree/check/check.h"

/* Stands for text that a template computes. */
#define COMPUTED "\001"

struct survey {
    struct job *job;
    struct arena *arena;
    struct check_report *report;
    const char *root;
    const char *file;                     /* being read, below the root */
    struct value *paths;                  /* all files of the tree, as keys */
    struct value *own[NAME_RENDERER + 1]; /* by module, the functions that the tree's Python defines */
    struct value *templates;              /* files that are known to be Jinja, as keys */
};

void survey_note(struct survey *survey, uint32_t line, const char *kind, const char *name, enum check_status status,
                 const char *detail);

/* Marks a file, or all in a folder, as a template, by the name that an import or a source gives. False if there is
 * none. */
bool survey_add_template(struct survey *survey, const char *name, bool is_folder);

void survey_function(struct survey *survey, uint32_t line, const char *name);
void survey_renderer(struct survey *survey, uint32_t line, const char *name);
/* `function` is "module.function", and `arguments` a dict. Their strings carry their lines. */
void survey_state(struct survey *survey, const struct value *function, const struct value *arguments);

/* Whether `name` is a state function, or close to one. */
bool looks_like_state(const struct value *name);
/* For an SLS outside a pillar folder that is data even so. */
void survey_note_data_file(struct survey *survey);

/* The states of an SLS that is plain data. */
void survey_data(struct survey *survey, const struct value *data);
/* The states that can be made out between the tags of a template. */
void survey_outline(struct survey *survey, const struct value *text);
