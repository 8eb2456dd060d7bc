libstates_a_SOURCES += states/types/accounts/accounts.c states/types/accounts/accounts.h
libstates_a_SOURCES += states/types/accounts/functions.c
libstates_a_SOURCES += states/types/accounts/states.c
libstates_a_SOURCES += states/types/accounts/user.c
