libstates_a_SOURCES += states/modules/config/config.c
