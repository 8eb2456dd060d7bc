libstates_a_SOURCES += states/modules/debconf/debconf.c
libstates_a_SOURCES += states/modules/debconf/question.c states/modules/debconf/question.h
