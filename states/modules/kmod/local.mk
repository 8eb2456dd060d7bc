libstates_a_SOURCES += states/modules/kmod/kmod.c
libstates_a_SOURCES += states/modules/kmod/loaded.c states/modules/kmod/loaded.h
