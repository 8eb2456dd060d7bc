EXTRA_DIST += examples packaging/systemd/pinch.service.in
CLEANFILES += pinch.service

# Set on make's command line where systemd looks elsewhere.
systemdunitdir = $(prefix)/lib/systemd/system
nodist_systemdunit_DATA = pinch.service

pinch.service: packaging/systemd/pinch.service.in Makefile
	$(AM_V_GEN)sed 's|@bindir[@]|$(bindir)|' $(srcdir)/packaging/systemd/pinch.service.in >$@
