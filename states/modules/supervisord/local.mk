libstates_a_SOURCES += states/modules/supervisord/effects.c
libstates_a_SOURCES += states/modules/supervisord/functions.c
libstates_a_SOURCES += states/modules/supervisord/states.c
libstates_a_SOURCES += states/modules/supervisord/supervisor.c states/modules/supervisord/supervisor.h
