libstates_a_SOURCES += states/modules/match/match.c
