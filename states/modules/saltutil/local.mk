libstates_a_SOURCES += states/modules/saltutil/states.c
libstates_a_SOURCES += states/modules/saltutil/sync.c
