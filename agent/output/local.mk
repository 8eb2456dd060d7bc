libagent_a_SOURCES += agent/output/formats.h
libagent_a_SOURCES += agent/output/highstate.c
libagent_a_SOURCES += agent/output/nested.c
libagent_a_SOURCES += agent/output/output.c agent/output/output.h
libagent_a_SOURCES += agent/output/pprint.c
libagent_a_SOURCES += agent/output/rehearsal.c
