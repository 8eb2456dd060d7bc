libstates_a_SOURCES += states/types/pip/pip.c states/types/pip/pip.h
libstates_a_SOURCES += states/types/pip/logins.c states/types/pip/logins.h
libstates_a_SOURCES += states/types/pip/requirement.c states/types/pip/requirement.h
libstates_a_SOURCES += states/types/pip/states.c
libstates_a_SOURCES += states/types/pip/virtualenv.c
