libstates_a_SOURCES += states/network/interfaces.c states/network/interfaces.h
