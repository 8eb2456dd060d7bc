libstates_a_SOURCES += states/modules/cmd/chroot.c
libstates_a_SOURCES += states/modules/cmd/command.c states/modules/cmd/command.h
libstates_a_SOURCES += states/modules/cmd/environment.c
libstates_a_SOURCES += states/modules/cmd/functions.c
libstates_a_SOURCES += states/modules/cmd/params.c
libstates_a_SOURCES += states/modules/cmd/script.c
libstates_a_SOURCES += states/modules/cmd/states.c
