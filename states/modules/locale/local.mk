libstates_a_SOURCES += states/modules/locale/generated.c states/modules/locale/generated.h
libstates_a_SOURCES += states/modules/locale/locale.c
