libstates_a_SOURCES += states/cmd/chroot.c
libstates_a_SOURCES += states/cmd/command.c states/cmd/command.h
libstates_a_SOURCES += states/cmd/environment.c
libstates_a_SOURCES += states/cmd/functions.c
libstates_a_SOURCES += states/cmd/params.c
libstates_a_SOURCES += states/cmd/script.c
libstates_a_SOURCES += states/cmd/states.c
