libstates_a_SOURCES += states/modules/debconf/debconf.c
