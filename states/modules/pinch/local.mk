libstates_a_SOURCES += states/modules/pinch/functions.c
libstates_a_SOURCES += states/modules/pinch/history.c states/modules/pinch/history.h
libstates_a_SOURCES += states/modules/pinch/rehearse.c
libstates_a_SOURCES += states/modules/pinch/restore.c states/modules/pinch/restore.h
libstates_a_SOURCES += states/modules/pinch/things.c states/modules/pinch/things.h
libstates_a_SOURCES += states/modules/pinch/undo.c states/modules/pinch/undo.h
