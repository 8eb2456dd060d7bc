libagent_a_SOURCES += agent/doctor/doctor.h
libagent_a_SOURCES += agent/doctor/findings.c
libagent_a_SOURCES += agent/doctor/host.c
libagent_a_SOURCES += agent/doctor/master.c
