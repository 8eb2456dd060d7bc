libstates_a_SOURCES += states/modules/sysctl/files.c states/modules/sysctl/files.h
libstates_a_SOURCES += states/modules/sysctl/setting.c states/modules/sysctl/setting.h
libstates_a_SOURCES += states/modules/sysctl/sysctl.c
