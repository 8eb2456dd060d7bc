libstates_a_SOURCES += states/render/formats.c
libstates_a_SOURCES += states/render/render.c states/render/render.h states/render/renderer.h
libstates_a_SOURCES += states/render/report.c states/render/report.h
libstates_a_SOURCES += states/render/secrets.c states/render/secrets.h
libstates_a_SOURCES += states/render/gpg.c states/render/nacl.c
