libstates_a_SOURCES += states/modules/hosts/hosts.c
libstates_a_SOURCES += states/modules/hosts/table.c states/modules/hosts/table.h
