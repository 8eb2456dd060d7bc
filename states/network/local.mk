libstates_a_SOURCES += states/network/interfaces.c states/network/interfaces.h
libstates_a_SOURCES += states/network/netlink.c states/network/netlink.h
libstates_a_SOURCES += states/network/routes.c
