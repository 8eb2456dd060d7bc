libstates_a_SOURCES += states/modules/system/clock.c
libstates_a_SOURCES += states/modules/system/power.c
