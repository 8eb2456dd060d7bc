libstates_a_SOURCES += states/modules/slsutil/merging.c
libstates_a_SOURCES += states/modules/slsutil/slsutil.c
