libagent_a_SOURCES += agent/session/channel.c agent/session/channel.h
libagent_a_SOURCES += agent/session/file_cache.c agent/session/file_cache.h
libagent_a_SOURCES += agent/session/keys.c agent/session/keys.h
libagent_a_SOURCES += agent/session/master.c agent/session/master.h
libagent_a_SOURCES += agent/session/messages.c
libagent_a_SOURCES += agent/session/prefetch.c
libagent_a_SOURCES += agent/session/session.c agent/session/session.h
