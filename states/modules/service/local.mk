libstates_a_SOURCES += states/modules/service/functions.c
libstates_a_SOURCES += states/modules/service/live_queries.c
libstates_a_SOURCES += states/modules/service/service.c states/modules/service/service.h
libstates_a_SOURCES += states/modules/service/states.c
