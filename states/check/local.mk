libstates_a_SOURCES += states/check/check.c states/check/check.h
libstates_a_SOURCES += states/check/data.c
libstates_a_SOURCES += states/check/names.c
libstates_a_SOURCES += states/check/outline.c
libstates_a_SOURCES += states/check/survey.h
