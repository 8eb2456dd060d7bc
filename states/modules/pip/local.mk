libstates_a_SOURCES += states/modules/pip/functions.c
libstates_a_SOURCES += states/modules/pip/logins.c states/modules/pip/logins.h
libstates_a_SOURCES += states/modules/pip/pip.c states/modules/pip/pip.h
libstates_a_SOURCES += states/modules/pip/requirement.c states/modules/pip/requirement.h
libstates_a_SOURCES += states/modules/pip/states.c
libstates_a_SOURCES += states/modules/pip/virtualenv.c
