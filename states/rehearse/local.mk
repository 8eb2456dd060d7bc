libstates_a_SOURCES += states/rehearse/broker.c states/rehearse/broker.h
libstates_a_SOURCES += states/rehearse/changes.c states/rehearse/changes.h
libstates_a_SOURCES += states/rehearse/channel.c states/rehearse/channel.h
libstates_a_SOURCES += states/rehearse/groups.c states/rehearse/groups.h
libstates_a_SOURCES += states/rehearse/inside.c states/rehearse/inside.h
libstates_a_SOURCES += states/rehearse/marks.c
libstates_a_SOURCES += states/rehearse/processes.c states/rehearse/processes.h
libstates_a_SOURCES += states/rehearse/rehearse.c states/rehearse/rehearse.h
libstates_a_SOURCES += states/rehearse/stage.c states/rehearse/stage.h
libstates_a_SOURCES += states/rehearse/witness.c states/rehearse/witness.h

pkglibexec_PROGRAMS += pinch-apt-method
pinch_apt_method_SOURCES = states/rehearse/apt_method.c
pinch_apt_method_LDADD = $(pinch_libraries)
