libstates_a_SOURCES += states/modules/log/log.c
