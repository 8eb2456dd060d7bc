libstates_a_SOURCES += states/modules/random/encodings.c
libstates_a_SOURCES += states/modules/random/random.c
