libstates_a_SOURCES += states/modules/hosts/hosts.c
