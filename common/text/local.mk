libcommon_a_SOURCES += common/text/diff.c common/text/diff.h
libcommon_a_SOURCES += common/text/encoding.c common/text/encoding.h
libcommon_a_SOURCES += common/text/glob.c common/text/glob.h
libcommon_a_SOURCES += common/text/regex.c common/text/regex.h
libcommon_a_SOURCES += common/text/regex_syntax.c common/text/regex_syntax.h
libcommon_a_SOURCES += common/text/shell.c common/text/shell.h
libcommon_a_SOURCES += common/text/wrap.c common/text/wrap.h
