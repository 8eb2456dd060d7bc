libstates_a_SOURCES += states/types/mount/functions.c
libstates_a_SOURCES += states/types/mount/mount.c states/types/mount/mount.h
libstates_a_SOURCES += states/types/mount/states.c
libstates_a_SOURCES += states/types/mount/tables.c states/types/mount/tables.h
