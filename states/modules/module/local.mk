libstates_a_SOURCES += states/modules/module/module.c
