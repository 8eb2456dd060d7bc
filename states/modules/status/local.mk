libstates_a_SOURCES += states/modules/status/status.c
