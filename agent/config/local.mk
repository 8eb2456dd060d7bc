libagent_a_SOURCES += agent/config/arguments.c agent/config/arguments.h
libagent_a_SOURCES += agent/config/config.c agent/config/config.h
libagent_a_SOURCES += agent/config/guards.c agent/config/guards.h
libagent_a_SOURCES += agent/config/minion_id.c agent/config/minion_id.h
libagent_a_SOURCES += agent/config/resolve.c agent/config/resolve.h
libagent_a_SOURCES += agent/config/support.c
