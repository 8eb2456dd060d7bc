libstates_a_SOURCES += states/modules/service/functions.c
libstates_a_SOURCES += states/modules/service/live_queries.c
libstates_a_SOURCES += states/modules/service/providers/systemd.c states/modules/service/providers/systemd.h
libstates_a_SOURCES += states/modules/service/providers/sysv.c states/modules/service/providers/sysv.h
libstates_a_SOURCES += states/modules/service/providers/unit_files.c states/modules/service/providers/unit_files.h
libstates_a_SOURCES += states/modules/service/restore.c
libstates_a_SOURCES += states/modules/service/service.c states/modules/service/service.h
libstates_a_SOURCES += states/modules/service/states.c
