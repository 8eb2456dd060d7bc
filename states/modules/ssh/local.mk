libstates_a_SOURCES += states/modules/ssh/authorized_keys.c
libstates_a_SOURCES += states/modules/ssh/host_keys.c
libstates_a_SOURCES += states/modules/ssh/keys.c states/modules/ssh/keys.h
libstates_a_SOURCES += states/modules/ssh/known_hosts.c
