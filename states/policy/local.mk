libstates_a_SOURCES += states/policy/disabled.h
libstates_a_SOURCES += states/policy/entries.c states/policy/entries.h states/policy/entry_names.c
libstates_a_SOURCES += states/policy/names.c
libstates_a_SOURCES += states/policy/paths.c
libstates_a_SOURCES += states/policy/policy.h
libstates_a_SOURCES += states/policy/rules.c states/policy/rules.h
libstates_a_SOURCES += states/policy/tools.c
