libstates_a_SOURCES += states/undo/functions.c
libstates_a_SOURCES += states/undo/history.c states/undo/history.h
libstates_a_SOURCES += states/undo/journal.c states/undo/journal.h
libstates_a_SOURCES += states/undo/observer.c
libstates_a_SOURCES += states/undo/restore.c states/undo/restore.h
libstates_a_SOURCES += states/undo/snapshot.c states/undo/snapshot.h
libstates_a_SOURCES += states/undo/store.c states/undo/store.h
libstates_a_SOURCES += states/undo/undo.c states/undo/undo.h
