libagent_a_SOURCES += agent/config/arguments.c agent/config/arguments.h
libagent_a_SOURCES += agent/config/config.c agent/config/config.h
libagent_a_SOURCES += agent/config/guards.c agent/config/guards.h
libagent_a_SOURCES += agent/config/minion_id.c agent/config/minion_id.h
libagent_a_SOURCES += agent/config/resolve.c
libagent_a_SOURCES += agent/config/settings.c agent/config/settings.h
libagent_a_SOURCES += agent/config/stances.c
