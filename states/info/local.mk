libstates_a_SOURCES += states/info/log.c
libstates_a_SOURCES += states/info/test.c
