# A folder may use only those above it. tests/test_layers.py holds this order.
include common/base/local.mk
include common/text/local.mk
include common/os/local.mk
include common/crypto/local.mk
include common/fs/local.mk
include common/codec/local.mk
include common/net/local.mk
include common/sandbox/local.mk
include common/proc/local.mk
