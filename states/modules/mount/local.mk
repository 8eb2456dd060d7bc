libstates_a_SOURCES += states/modules/mount/functions.c
libstates_a_SOURCES += states/modules/mount/mount.c states/modules/mount/mount.h
libstates_a_SOURCES += states/modules/mount/states.c
libstates_a_SOURCES += states/modules/mount/tables.c states/modules/mount/tables.h
