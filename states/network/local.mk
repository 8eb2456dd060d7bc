libstates_a_SOURCES += states/network/arithmetic.c states/network/arithmetic.h
libstates_a_SOURCES += states/network/dnsutil.c
libstates_a_SOURCES += states/network/functions.c
libstates_a_SOURCES += states/network/interfaces.c states/network/interfaces.h
libstates_a_SOURCES += states/network/netlink.c states/network/netlink.h
libstates_a_SOURCES += states/network/routes.c
