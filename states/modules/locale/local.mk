libstates_a_SOURCES += states/modules/locale/locale.c
