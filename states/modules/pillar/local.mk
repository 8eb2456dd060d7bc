libstates_a_SOURCES += states/modules/pillar/pillar.c
