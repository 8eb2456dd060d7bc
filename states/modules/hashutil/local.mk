libstates_a_SOURCES += states/modules/hashutil/hashutil.c
