libstates_a_SOURCES += states/modules/cp/cache.c
libstates_a_SOURCES += states/modules/cp/cp.h
libstates_a_SOURCES += states/modules/cp/get.c
libstates_a_SOURCES += states/modules/cp/transfer.c
libstates_a_SOURCES += states/modules/cp/tree.c
