libstates_a_SOURCES += states/modules/nacl/nacl.c
