libcommon_a_SOURCES += common/net/http.c common/net/http.h
libcommon_a_SOURCES += common/net/http_exchange.c common/net/http_exchange.h
libcommon_a_SOURCES += common/net/ip.c common/net/ip.h
libcommon_a_SOURCES += common/net/libcurl.c common/net/libcurl.h
libcommon_a_SOURCES += common/net/probe.c common/net/probe.h
libcommon_a_SOURCES += common/net/resolve.c common/net/resolve.h
