libstates_a_SOURCES += states/types/ssh/authorized.c
libstates_a_SOURCES += states/types/ssh/host_keys.c
libstates_a_SOURCES += states/types/ssh/keys.c states/types/ssh/keys.h
libstates_a_SOURCES += states/types/ssh/known_hosts.c
