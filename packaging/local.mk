EXTRA_DIST += examples packaging/debian packaging/logrotate packaging/rpm packaging/selinux packaging/systemd
EXTRA_DIST += packaging/completions/pinch.bash
CLEANFILES += pinch.service packaging/completions/pinch

# Set on make's command line where systemd looks elsewhere.
systemdunitdir = $(prefix)/lib/systemd/system
nodist_systemdunit_DATA = pinch.service

pinch.service: packaging/systemd/pinch.service.in Makefile
	$(AM_V_GEN)sed 's|@bindir[@]|$(bindir)|' $(srcdir)/packaging/systemd/pinch.service.in >$@

completiondir = $(datadir)/bash-completion/completions
nodist_completion_DATA = packaging/completions/pinch

packaging/completions/pinch: packaging/completions/pinch.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && cp $(srcdir)/packaging/completions/pinch.bash $@

dist_man_MANS = packaging/man/pinch.1

# The manual and the examples are installed as whole folders, so that no list of their files can fall behind.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(docdir)/examples'
	cp -R $(srcdir)/docs/. '$(DESTDIR)$(docdir)'
	cp -R $(srcdir)/examples/. $(srcdir)/packaging/selinux $(srcdir)/packaging/systemd/ordinary-user.conf \
		'$(DESTDIR)$(docdir)/examples'
	chmod -R u=rwX,go=rX '$(DESTDIR)$(docdir)'

uninstall-local:
	cd $(srcdir)/docs && for name in * examples; do rm -rf "$(DESTDIR)$(docdir)/$$name"; done

installcheck-local:
	$(srcdir)/packaging/main-job.sh '$(DESTDIR)$(bindir)/pinch' '$(DESTDIR)$(docdir)/examples/demo.sls'
EXTRA_DIST += packaging/main-job.sh
