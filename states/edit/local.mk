libstates_a_SOURCES += states/edit/accumulator.c states/edit/accumulator.h
libstates_a_SOURCES += states/edit/document.c states/edit/document.h
libstates_a_SOURCES += states/edit/pattern.c states/edit/pattern.h
libstates_a_SOURCES += states/edit/phrase.c states/edit/phrase.h
libstates_a_SOURCES += states/modules/file_lines.c
libstates_a_SOURCES += states/types/edit/append.c
libstates_a_SOURCES += states/types/edit/shared.c states/types/edit/shared.h
