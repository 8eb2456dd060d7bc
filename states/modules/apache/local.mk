libstates_a_SOURCES += states/modules/apache/control.c
libstates_a_SOURCES += states/modules/apache/parts.c
libstates_a_SOURCES += states/modules/apache/parts.h
libstates_a_SOURCES += states/modules/apache/switches.c
