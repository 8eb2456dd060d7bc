libstates_a_SOURCES += states/match.h
libstates_a_SOURCES += states/match/compound.c
libstates_a_SOURCES += states/match/data.c
libstates_a_SOURCES += states/match/functions.c
libstates_a_SOURCES += states/match/match.c states/match/matcher.h
