libstates_a_SOURCES += states/grains/grains.c states/grains/grains.h
