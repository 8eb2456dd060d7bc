libstates_a_SOURCES += states/info/clock.c
libstates_a_SOURCES += states/info/disk.c
libstates_a_SOURCES += states/info/log.c
libstates_a_SOURCES += states/info/providers.c
libstates_a_SOURCES += states/info/status.c
libstates_a_SOURCES += states/info/sys.c
libstates_a_SOURCES += states/info/test.c
libstates_a_SOURCES += states/info/versions.c
