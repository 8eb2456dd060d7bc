# A folder may use only those above it. tests/test_layers.py holds this order.
include agent/config/local.mk
include agent/link/local.mk
include agent/session/local.mk
include agent/daemon/local.mk
include agent/modules/local.mk
include agent/cli/local.mk
