libstates_a_SOURCES += states/modules/dig/dig.c
