/* Kinds of steps that the states for packages, services, accounts and the host share. */
#pragma once

#include "states/core/function.h"
#include "states/core/state.h"
#include "states/kit/edit/document.h"

/* Salt's usual wordings of a step's first effect: {NAME: {old, new}}, and {NAME: NEW}. Both return the step. */
struct step *step_reports_old_and_new(struct step *step);
struct step *step_reports_new_value(struct step *step);

/* Nothing, if the folder exists. */
void plan_folder(struct plan *plan, const char *path);

/* A step that fails, for what an earlier state may yet provide: the dry run is pending. Returns 0. */
PRINTF_LIKE(2, 3) int plan_late_failure(struct plan *plan, const char *format, ...);

/* Lets a function do a state's work. Returns 1 if there was something to do, else 0, or -1. `changes` may be NULL. */
int call_planner(struct call *call, state_planner *planner, const void *args, struct value **changes, struct err *err);

/* NULL for an argument that is empty or False, which is how templates say "not given". */
const char *text_if_given(const char *text);

/* Refuses text that would spill over into another line of a file or of a tool's input. `text` may be NULL. */
int check_one_line(const char *what, const char *text, struct err *err);

/* The items of a list as strings, each split at its commas. NULL gives an empty list. */
struct value *comma_items(struct arena *arena, const struct value *list);
/* The items of a list as strings. */
struct value *string_items(struct arena *arena, const struct value *list);
