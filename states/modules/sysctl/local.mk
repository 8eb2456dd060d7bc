libstates_a_SOURCES += states/modules/sysctl/sysctl.c
