libstates_a_SOURCES += states/modules/disk/disk.c
