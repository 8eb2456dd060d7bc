libstates_a_SOURCES += states/python/callbacks.c
libstates_a_SOURCES += states/python/calls.c
libstates_a_SOURCES += states/python/conversation.c
libstates_a_SOURCES += states/python/helper.c states/python/helper.h
libstates_a_SOURCES += states/python/index.c
libstates_a_SOURCES += states/python/python.h
libstates_a_SOURCES += states/python/salt_names.c states/python/salt_names.inc
libstates_a_SOURCES += states/python/sync.c
