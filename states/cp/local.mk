libstates_a_SOURCES += states/cp/cache.c
libstates_a_SOURCES += states/cp/cp.h
libstates_a_SOURCES += states/cp/get.c
libstates_a_SOURCES += states/cp/transfer.c
libstates_a_SOURCES += states/cp/tree.c
