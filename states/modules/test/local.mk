libstates_a_SOURCES += states/modules/test/functions.c
libstates_a_SOURCES += states/modules/test/providers.c
libstates_a_SOURCES += states/modules/test/states.c
libstates_a_SOURCES += states/modules/test/versions.c
