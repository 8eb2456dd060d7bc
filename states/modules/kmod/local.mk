libstates_a_SOURCES += states/modules/kmod/kmod.c
