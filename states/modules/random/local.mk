libstates_a_SOURCES += states/modules/random/random.c
