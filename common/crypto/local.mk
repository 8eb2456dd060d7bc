libcommon_a_SOURCES += common/crypto/digest.c common/crypto/digest.h
libcommon_a_SOURCES += common/crypto/password.c common/crypto/password.h
libcommon_a_SOURCES += common/crypto/random.c common/crypto/random.h
libcommon_a_SOURCES += common/crypto/rsa.c common/crypto/rsa.h
libcommon_a_SOURCES += common/crypto/seal.c common/crypto/seal.h
