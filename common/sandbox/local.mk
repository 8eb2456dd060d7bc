libcommon_a_SOURCES += common/sandbox/mdwe.c common/sandbox/mdwe.h
libcommon_a_SOURCES += common/sandbox/sandbox.c common/sandbox/sandbox.h
