libstates_a_SOURCES += states/modules/timezone/timezone.c
