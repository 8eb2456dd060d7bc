libstates_a_SOURCES += states/modules/dnsutil/dnsutil.c
