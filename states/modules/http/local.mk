libstates_a_SOURCES += states/modules/http/answer.c
libstates_a_SOURCES += states/modules/http/functions.c
libstates_a_SOURCES += states/modules/http/query.h
libstates_a_SOURCES += states/modules/http/request.c
libstates_a_SOURCES += states/modules/http/states.c
