libcommon_a_SOURCES += common/archive.c common/archive.h
libcommon_a_SOURCES += common/arena.c common/arena.h
libcommon_a_SOURCES += common/binary.c common/binary.h
libcommon_a_SOURCES += common/buf.c common/buf.h
libcommon_a_SOURCES += common/capability.c common/capability.h
libcommon_a_SOURCES += common/cleanup.h
libcommon_a_SOURCES += common/clock.c common/clock.h
libcommon_a_SOURCES += common/codec/base64.c common/codec/base64.h
libcommon_a_SOURCES += common/codec/json.c common/codec/json.h
libcommon_a_SOURCES += common/codec/yaml.h common/codec/yaml_decode.c common/codec/yaml_encode.c
libcommon_a_SOURCES += common/codec/yaml_scalar.c common/codec/yaml_scalar.h
libcommon_a_SOURCES += common/codec/msgpack.c common/codec/msgpack.h
include common/crypto/local.mk
libcommon_a_SOURCES += common/compare.c
libcommon_a_SOURCES += common/dict.c
libcommon_a_SOURCES += common/diff.c common/diff.h
libcommon_a_SOURCES += common/encoding.c common/encoding.h
libcommon_a_SOURCES += common/environment.c common/environment.h
libcommon_a_SOURCES += common/err.c common/err.h
libcommon_a_SOURCES += common/glob.c common/glob.h
libcommon_a_SOURCES += common/gzip.c common/gzip.h
libcommon_a_SOURCES += common/interrupt.c common/interrupt.h
libcommon_a_SOURCES += common/libexec.c common/libexec.h
libcommon_a_SOURCES += common/libraries.c common/libraries.h
libcommon_a_SOURCES += common/log.c common/log.h
libcommon_a_SOURCES += common/mask.c common/mask.h
libcommon_a_SOURCES += common/rar.c common/rar.h
libcommon_a_SOURCES += common/regex.c common/regex.h
libcommon_a_SOURCES += common/repr.c common/repr.h
libcommon_a_SOURCES += common/shell.c common/shell.h
libcommon_a_SOURCES += common/socket.c common/socket.h
libcommon_a_SOURCES += common/text.c common/text.h
libcommon_a_SOURCES += common/utf8.c common/utf8.h
libcommon_a_SOURCES += common/value.c common/value.h
include common/fs/local.mk
libcommon_a_SOURCES += common/net/http.c common/net/http.h
include common/proc/local.mk
libcommon_a_SOURCES += common/net/ip.c common/net/ip.h
include common/sandbox/local.mk
libcommon_a_SOURCES += common/net/resolve.c common/net/resolve.h
libcommon_a_SOURCES += common/net/probe.c common/net/probe.h
libcommon_a_SOURCES += common/deadline.c common/deadline.h
libcommon_a_SOURCES += common/random.c common/random.h
libcommon_a_SOURCES += common/wrap.c common/wrap.h
libcommon_a_SOURCES += common/zip.c common/zip.h
