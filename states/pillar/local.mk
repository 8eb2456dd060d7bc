libstates_a_SOURCES += states/pillar/pillar.c
