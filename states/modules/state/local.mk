libstates_a_SOURCES += states/modules/state/apply.c
libstates_a_SOURCES += states/modules/state/control.c
libstates_a_SOURCES += states/modules/state/pause.c
libstates_a_SOURCES += states/modules/state/request.c
libstates_a_SOURCES += states/modules/state/show.c
