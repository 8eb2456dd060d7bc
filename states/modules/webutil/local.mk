libstates_a_SOURCES += states/modules/webutil/webutil.c
