libstates_a_SOURCES += states/modules/sys/sys.c
