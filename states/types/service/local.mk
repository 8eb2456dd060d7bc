libstates_a_SOURCES += states/types/service/functions.c
libstates_a_SOURCES += states/types/service/service.c states/types/service/service.h
libstates_a_SOURCES += states/types/service/states.c
