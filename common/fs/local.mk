libcommon_a_SOURCES += common/fs/private.c common/fs/private.h
libcommon_a_SOURCES += common/fs/read.c common/fs/read.h
