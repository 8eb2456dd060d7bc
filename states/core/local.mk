libstates_a_SOURCES += states/core/dry_run_words.c states/core/dry_run_words.h
libstates_a_SOURCES += states/core/function.c states/core/function.h
libstates_a_SOURCES += states/core/keywords.c states/core/keywords.h
libstates_a_SOURCES += states/core/params.c states/core/params.h
libstates_a_SOURCES += states/core/plan.c states/core/plan.h
libstates_a_SOURCES += states/core/salt_names.c states/core/salt_names.inc
libstates_a_SOURCES += states/core/state.c states/core/state.h
