libagent_a_SOURCES += agent/duties/beacon.c agent/duties/beacon.h
libagent_a_SOURCES += agent/duties/beacon_host.c
libagent_a_SOURCES += agent/duties/beacon_inotify.c
libagent_a_SOURCES += agent/duties/calendar.c agent/duties/calendar.h
libagent_a_SOURCES += agent/duties/duties.c agent/duties/duties.h
libagent_a_SOURCES += agent/duties/scheduler.c agent/duties/scheduler.h
libagent_a_SOURCES += agent/duties/startup.c
libagent_a_SOURCES += agent/duties/timing.c agent/duties/timing.h
