libagent_a_SOURCES += agent/functions/key.c
libagent_a_SOURCES += agent/functions/saltutil.c
