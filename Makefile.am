AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/src -I$(builddir) $(DEPENDENCY_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 $(WERROR)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

EXTRA_DIST = .ci/layers README bootstrap docs etc/demo etc/examples etc/tutorial

## Libraries

noinst_LIBRARIES = libapi.a libclient.a libcommand.a libcore.a libmom.a liboptions.a libserver.a \
	libxdr.a
CORE = libcore.a libcommand.a libclient.a $(CORE_LIBS)

SHAREABLE = -fPIC -fno-semantic-interposition

# libclient and libapi need libc alone, so that the PBS commands start fast.
libclient_a_CFLAGS = $(AM_CFLAGS) $(SHAREABLE)

# Torque's C interface. The commands link it statically; libtorque.so is made of it.
libapi_a_CFLAGS = $(AM_CFLAGS) $(SHAREABLE)

COMMAND = libcommand.a libapi.a libclient.a

# All that needs neither SQLite nor libevent.
libcore_a_SOURCES =

libserver_a_SOURCES =
libmom_a_SOURCES =

# etc/grid.xsd becomes the string embedded_grid_xsd, and so on.
dist_pkgdata_DATA = etc/builtin-grid.xml etc/grid.xsd etc/workflow.xsd
EMBEDDED = $(dist_pkgdata_DATA) \
	etc/pages/common.css etc/pages/common.js \
	etc/pages/live.css etc/pages/live.html etc/pages/live.js etc/pages/live-actions.js \
	etc/pages/live-grid.js etc/pages/live-lists.js \
	etc/pages/report.css etc/pages/report.js etc/pages/report-gantt.js etc/pages/report-jobs.js \
	etc/pages/report-save.js etc/pages/report-zoom.js
EXTRA_DIST += etc/pages
nodist_libcore_a_SOURCES = embedded.c
CLEANFILES = embedded.c

embedded.c: $(EMBEDDED)
	$(AM_V_GEN)set -e; { \
	    echo '#include "text/embedded.h"'; \
	    for file in $(EMBEDDED); do \
	        echo "const char embedded_$$(echo "$${file##*/}" | tr .- __)[] = {"; \
	        od -An -v -tx1 "$(srcdir)/$$file" | sed "s/[0-9a-f][0-9a-f]/'\\\\x&',/g"; \
	        echo '0 };'; \
	    done; } >$@.tmp; mv $@.tmp $@

# What rpcgen writes is not held to our warnings. It names the header after its input.
nodist_libxdr_a_SOURCES = mom_protocol.c mom_protocol.h
libxdr_a_CFLAGS = -w
BUILT_SOURCES = mom_protocol.h
EXTRA_DIST += src/mom/protocol.x
CLEANFILES += mom_protocol.c mom_protocol.h mom_protocol.x

mom_protocol.x: src/mom/protocol.x
	$(AM_V_at)cat $(srcdir)/src/mom/protocol.x >$@
mom_protocol.h: mom_protocol.x
	$(AM_V_GEN)$(RPCGEN) -h mom_protocol.x >$@.tmp && mv $@.tmp $@
mom_protocol.c: mom_protocol.x
	$(AM_V_GEN)$(RPCGEN) -c mom_protocol.x >$@.tmp && mv $@.tmp $@

DAEMON = libserver.a libmom.a libxdr.a

## Programs

bin_PROGRAMS = bin/pbsgrid
bin_pbsgrid_LDADD = liboptions.a libcommand.a libapi.a $(CORE) $(WEB_LIBS)

bin_PROGRAMS += bin/pbs_server
bin_pbs_server_SOURCES = cmd/pbs_server.c
bin_pbs_server_LDADD = liboptions.a $(DAEMON) $(CORE) $(SERVER_LIBS)

bin_PROGRAMS += bin/pbs_mom
bin_pbs_mom_SOURCES = cmd/pbs_mom.c
bin_pbs_mom_LDADD = libmom.a $(bin_pbs_server_LDADD) $(LDADD)

bin_PROGRAMS += bin/trqauthd
bin_trqauthd_SOURCES = cmd/trqauthd.c
bin_trqauthd_LDADD = $(bin_pbs_server_LDADD)

# The one program that loads OpenSSL.
bin_PROGRAMS += bin/pbs_tls
bin_pbs_tls_LDADD = $(bin_pbs_server_LDADD) $(TLS_LIBS)
bin_pbs_tls_SOURCES = cmd/pbs_tls.c cmd/pbs_tls/partner.c cmd/pbs_tls/partner.h

# What a program links unless it says otherwise.
LDADD = $(COMMAND) -lpthread
bin_PROGRAMS += \
	bin/qalter bin/qchkpt bin/qdel bin/qdisable bin/qenable bin/qhold bin/qmove bin/qmsg \
	bin/qorder bin/qrerun bin/qrls bin/qrun bin/qselect bin/qsig bin/qstart bin/qstop bin/qsub \
	bin/qterm
bin_qalter_SOURCES = cmd/qalter.c
bin_qchkpt_SOURCES = cmd/qchkpt.c
bin_qdel_SOURCES = cmd/qdel.c
bin_qdisable_SOURCES = cmd/qdisable.c
bin_qenable_SOURCES = cmd/qenable.c
bin_qhold_SOURCES = cmd/qhold.c
bin_qmove_SOURCES = cmd/qmove.c
bin_qmsg_SOURCES = cmd/qmsg.c
bin_qorder_SOURCES = cmd/qorder.c
bin_qrerun_SOURCES = cmd/qrerun.c
bin_qrls_SOURCES = cmd/qrls.c
bin_qrun_SOURCES = cmd/qrun.c
bin_qselect_SOURCES = cmd/qselect.c
bin_qsig_SOURCES = cmd/qsig.c
bin_qstart_SOURCES = cmd/qstart.c
bin_qstop_SOURCES = cmd/qstop.c
bin_qsub_SOURCES = cmd/qsub.c cmd/qsub/openpbs.c cmd/qsub/openpbs.h \
	cmd/qsub/interactive.c cmd/qsub/interactive.h \
	cmd/qsub/blocking.c cmd/qsub/blocking.h cmd/qsub/program.c cmd/qsub/program.h \
	cmd/qsub/server_defaults.c cmd/qsub/server_defaults.h \
	cmd/qsub/site_config.c cmd/qsub/site_config.h
bin_qterm_SOURCES = cmd/qterm.c

bin_PROGRAMS += bin/momctl bin/pbs_prterun bin/pbs_tmrsh bin/pbsdsh bin/pbspart
bin_momctl_SOURCES = cmd/momctl.c
bin_pbs_prterun_SOURCES = cmd/pbs_prterun.c
bin_pbs_tmrsh_SOURCES = cmd/pbs_tmrsh.c
bin_pbsdsh_SOURCES = cmd/pbsdsh.c
bin_pbspart_SOURCES = cmd/pbspart.c

bin_PROGRAMS += bin/pbs_ralter bin/pbs_rdel bin/pbs_rstat bin/pbs_rsub
RESERVATION_REQUESTS = cmd/reservations/requests.c cmd/reservations/requests.h
bin_pbs_ralter_SOURCES = cmd/pbs_ralter.c $(RESERVATION_REQUESTS)
bin_pbs_rdel_SOURCES = cmd/pbs_rdel.c $(RESERVATION_REQUESTS)
bin_pbs_rstat_SOURCES = cmd/pbs_rstat.c $(RESERVATION_REQUESTS)
bin_pbs_rsub_SOURCES = cmd/pbs_rsub.c $(RESERVATION_REQUESTS)

bin_PROGRAMS += bin/qstat
bin_qstat_LDADD = $(LDADD) $(JANSSON_LIBS) -ldl
bin_qstat_SOURCES = \
	cmd/qstat.c \
	cmd/qstat/counts.c \
	cmd/qstat/documents.c \
	cmd/qstat/formats.h \
	cmd/qstat/dsv.c cmd/qstat/estimates.c cmd/qstat/estimates.h \
	cmd/qstat/full.c \
	cmd/qstat/json_jobs.c \
	cmd/qstat/openpbs.c cmd/qstat/openpbs.h \
	cmd/qstat/openpbs_formats.h \
	cmd/qstat/openpbs_full.c \
	cmd/qstat/openpbs_tables.c \
	cmd/qstat/table.c \
	cmd/qstat/wide.c

bin_PROGRAMS += bin/pbsnodes
bin_pbsnodes_LDADD = $(LDADD) $(JANSSON_LIBS) -ldl
bin_pbsnodes_SOURCES = cmd/pbsnodes.c cmd/pbsnodes/summary.c cmd/pbsnodes/summary.h \
	cmd/pbsnodes/openpbs.c cmd/pbsnodes/openpbs.h \
	cmd/pbsnodes/openpbs_summary.c cmd/pbsnodes/openpbs_summary.h

bin_PROGRAMS += bin/qmgr
bin_qmgr_SOURCES = \
	cmd/qmgr.c \
	cmd/qmgr/display.c cmd/qmgr/display.h \
	cmd/qmgr/execute.c cmd/qmgr/execute.h \
	cmd/qmgr/resources.c cmd/qmgr/resources.h \
	cmd/qmgr/statement.c cmd/qmgr/statement.h

## Sources

# Each folder lists its own files.
include $(srcdir)/lib/sources.am
include $(srcdir)/src/sources.am
include $(srcdir)/cmd/sources.am

## Plug-ins

# A plug-in can call the functions that its header declares, and nothing else of the program's.
POLICY_HEADER = lib/include/pbsgrid_policy.h
LOADS_PLUGINS = $(AM_LDFLAGS) -Wl,--dynamic-list,policy.exports
bin_pbsgrid_LDFLAGS = $(LOADS_PLUGINS)
bin_pbs_server_LDFLAGS = $(LOADS_PLUGINS)
EXTRA_bin_pbsgrid_DEPENDENCIES = policy.exports
EXTRA_bin_pbs_server_DEPENDENCIES = policy.exports
CLEANFILES += policy.exports
EXTRA_DIST += contrib

policy.exports: $(POLICY_HEADER)
	$(AM_V_GEN){ echo '{'; \
	    sed -n '/^extern/d; s/^[a-z][^(]*[ *]\([a-z_]*\)(.*/\1;/p' $(srcdir)/$(POLICY_HEADER); \
	    echo '};'; } >$@.tmp && mv $@.tmp $@

## libtorque.so

# It is linked as a program would be. libtool would compile everything twice.
torquedir = $(libdir)
torque_PROGRAMS = lib/libtorque.so.2.0.0
lib_libtorque_so_2_0_0_SOURCES =
lib_libtorque_so_2_0_0_LDADD = libclient.a -lpthread
lib_libtorque_so_2_0_0_LDFLAGS = $(AM_LDFLAGS) -shared -Wl,-soname,libtorque.so.2 \
	-Wl,--version-script,$(srcdir)/lib/torque/exports.map \
	-Wl,--whole-archive,libapi.a,--no-whole-archive
EXTRA_lib_libtorque_so_2_0_0_DEPENDENCIES = libapi.a lib/torque/exports.map

include_HEADERS = lib/include/log.h lib/include/pbs_error.h lib/include/pbs_ifl.h lib/include/rm.h \
	lib/include/tm.h lib/include/tm_.h $(POLICY_HEADER)
EXTRA_DIST += lib/torque/exports.map lib/torque/pbs-config.in lib/torque/torque.pc.in

# $(call configured,PREFIX,LIBDIR,INCLUDEDIR) TEMPLATE
configured = sed -e 's|@prefix[@]|$(1)|' -e 's|@libdir[@]|$(2)|' -e 's|@includedir[@]|$(3)|' \
	-e 's|@TORQUE_VERSION[@]|$(TORQUE_VERSION)|'
link_libtorque = ln -sf libtorque.so.2.0.0 '$(1)/libtorque.so.2' && \
	ln -sf libtorque.so.2.0.0 '$(1)/libtorque.so'

# This pbs-config serves the build folder; the installed one is made when the prefix is certain.
noinst_SCRIPTS = bin/pbs-config
CLEANFILES += bin/pbs-config lib/libtorque.so lib/libtorque.so.2

bin/pbs-config: lib/torque/pbs-config.in Makefile
	$(AM_V_GEN)$(MKDIR_P) bin lib && $(call link_libtorque,lib) && \
	$(call configured,$(abs_builddir),$(abs_builddir)/lib,$(abs_srcdir)/lib/include) \
	    $(srcdir)/lib/torque/pbs-config.in >$@.tmp && chmod +x $@.tmp && mv $@.tmp $@

install-data-local: install-manual
	$(MKDIR_P) '$(DESTDIR)$(bindir)' '$(DESTDIR)$(libdir)/pkgconfig'
	$(call link_libtorque,$(DESTDIR)$(libdir))
	$(call configured,$(prefix),$(libdir),$(includedir)) $(srcdir)/lib/torque/pbs-config.in \
	    >'$(DESTDIR)$(bindir)/pbs-config'
	$(call configured,$(prefix),$(libdir),$(includedir)) $(srcdir)/lib/torque/torque.pc.in \
	    >'$(DESTDIR)$(libdir)/pkgconfig/torque.pc'
	chmod 755 '$(DESTDIR)$(bindir)/pbs-config'
	chmod 644 '$(DESTDIR)$(libdir)/pkgconfig/torque.pc'

uninstall-local: uninstall-manual
	rm -f '$(DESTDIR)$(bindir)/pbs-config' '$(DESTDIR)$(libdir)/pkgconfig/torque.pc' \
	    '$(DESTDIR)$(libdir)/libtorque.so' '$(DESTDIR)$(libdir)/libtorque.so.2'

bin_PROGRAMS += bin/tracejob
bin_tracejob_SOURCES = cmd/tracejob.c
bin_tracejob_LDADD = $(bin_qdel_LDADD) $(CORE)

## The manual

EXTRA_DIST += etc/man
dist_doc_DATA = README.md CHANGELOG.md LICENSE
MANUAL_FOLDERS = contrib docs etc/demo etc/examples etc/tutorial
MANUAL_FILES = etc/builtin-grid.xml etc/grid.xsd etc/workflow.xsd

# bash-completion loads a file by its command's name.
completiondir = $(datadir)/bash-completion/completions
COMPLETED = qalter qdel qhold qrerun qrls qrun qsig qstat tracejob

if MAN_PAGES
noinst_DATA = man/stamp
endif

man/stamp: $(bin_PROGRAMS) bin/pbs-config etc/man/write-pages etc/man/help.awk \
	docs/reference/grid-file.md docs/reference/library.md
	$(AM_V_GEN)$(srcdir)/etc/man/write-pages bin man $(VERSION) '$(docdir)' && touch $@

clean-local:
	rm -rf man

# Where the page $$page is installed.
installed_page = '$(DESTDIR)$(mandir)'/man$${page\#\#*.}/$${page\#man/}

.PHONY: install-manual uninstall-manual
install-manual: $(noinst_DATA)
	for file in $(MANUAL_FILES) $$(cd $(srcdir) && find $(MANUAL_FOLDERS) -type f ! -name '*.pyc'); do \
	    $(INSTALL_DATA) -D $(srcdir)/$$file '$(DESTDIR)$(docdir)'/$$file || exit; \
	    test ! -x $(srcdir)/$$file || chmod 755 '$(DESTDIR)$(docdir)'/$$file || exit; done
	for page in man/*.[1-9]; do \
	    test ! -f $$page || $(INSTALL_DATA) -D $$page $(installed_page) || exit; done
	$(INSTALL_DATA) -D $(srcdir)/contrib/completion/pbsgrid.bash '$(DESTDIR)$(completiondir)/pbsgrid'
	for name in $(COMPLETED); do ln -sf pbsgrid '$(DESTDIR)$(completiondir)'/$$name || exit; done

uninstall-manual:
	rm -rf '$(DESTDIR)$(docdir)/contrib' '$(DESTDIR)$(docdir)/docs' '$(DESTDIR)$(docdir)/etc'
	for page in man/*.[1-9]; do test ! -f $$page || rm -f $(installed_page); done
	for name in pbsgrid $(COMPLETED); do rm -f '$(DESTDIR)$(completiondir)'/$$name; done

## The portable tarball

PORTABLE = $(distdir)-linux-$$(uname -m)
PORTABLE_TARBALL = $(PORTABLE).tar.gz
# Whatever configure was told, the tarball has this layout.
PORTABLE_LAYOUT = prefix= bindir=/bin libdir=/lib includedir=/include datadir=/share \
	docdir=/share/doc/pbsgrid mandir=/share/man

.PHONY: portable
portable: all
	$(AM_V_at)stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && umask 022 && \
	$(MAKE) $(AM_MAKEFLAGS) install-strip DESTDIR="$$stage/$(PORTABLE)" $(PORTABLE_LAYOUT) >/dev/null && \
	$(srcdir)/contrib/portable/pack "$$stage/$(PORTABLE)" "$(PORTABLE_TARBALL)"

## Tests

# Every suite in tests/unit registers itself with the one runner.
check_PROGRAMS = tests/unit/run
tests_unit_run_CFLAGS = -std=c11 -Wall -Wextra $(CHECK_CFLAGS) $(FUZZ_CPPFLAGS)
tests_unit_run_LDADD = liboptions.a $(COMMAND) $(DAEMON) $(CORE) $(SERVER_LIBS) $(CHECK_LIBS)
tests_unit_run_SOURCES = $(UNIT_TEST_FILES) $(FUZZ_TARGET_FILES)

include $(srcdir)/tests/sources.am

# These are slow and need the outside data. CI runs them with the recipes, and under the sanitizers.
LONG_TESTS = tests/system/test_replay_real.py tests/system/test_scenarios.py

# These are slow, or drive outside tools that take minutes to install: make check-recipes.
RECIPE_TESTS = tests/system/test_whole_lcg.py tests/system/test_calibrated_logs.py \
	tests/system/test_join_network.py tests/system/test_report_size.py \
	tests/system/test_openpbs_recorded.py tests/system/test_web_page.py \
	tests/system/test_portable.py tests/system/test_recipes.py tests/system/test_routing_kills.py \
	$(LONG_TESTS)

EXTRA_DIST += $(RECIPE_TESTS) $(SYSTEM_TESTS) $(SYSTEM_TEST_HELPERS) tests/system/dumps \
	tests/system/frozen

.PHONY: check-long check-recipes
check-long:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(LONG_TESTS) $(TESTS)'

check-recipes:
	$(MAKE) $(AM_MAKEFLAGS) check TESTS='$(RECIPE_TESTS)' TEST_SUITE_LOG=recipes.log

TESTS = tests/unit/run $(SYSTEM_TESTS)
TEST_EXTENSIONS = .py
PY_LOG_COMPILER = $(PYTEST) -v -rfEs -p no:cacheprovider
AM_TESTS_ENVIRONMENT = export PBSGRID_BIN='$(abs_builddir)/bin' PBSGRID_SOURCE='$(abs_srcdir)' \
	PBSGRID_SHARED="$${PBSGRID_SHARED:-$(abs_srcdir)/../shared}" PYTHONDONTWRITEBYTECODE=1;

## Fuzzing

FUZZ_CORPUS = $(abs_srcdir)/tests/fuzz/corpus
FUZZ_CPPFLAGS = -DFUZZ_CORPUS='"$(FUZZ_CORPUS)"'
FUZZ_TARGET_FILES = \
	cmd/qmgr/statement.c \
	tests/fuzz/files.c \
	tests/fuzz/languages.c \
	tests/fuzz/moms.c \
	tests/fuzz/routing.c \
	tests/fuzz/targets.c tests/fuzz/targets.h \
	tests/fuzz/web.c \
	tests/fuzz/wire.c
EXTRA_DIST += tests/fuzz/corpus

EXTRA_PROGRAMS = tests/fuzz/fuzzer
tests_fuzz_fuzzer_SOURCES = $(FUZZ_TARGET_FILES) src/auth/auth_exchange.c tests/fuzz/fuzzer.c
tests_fuzz_fuzzer_LDADD = libmom.a libxdr.a $(COMMAND) $(CORE) $(SERVER_LIBS)
tests_fuzz_fuzzer_LDFLAGS = -fsanitize=fuzzer

FUZZ_CFLAGS = -O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all
FUZZ_SECONDS = 300
FUZZ_TARGETS = $$(ls '$(FUZZ_CORPUS)')

# The folder fuzz is a second build, with clang. What the runs find stays there.
.PHONY: fuzzer fuzz
fuzzer:
	test -f fuzz/Makefile || { $(MKDIR_P) fuzz && cd fuzz && \
	    '$(abs_srcdir)/configure' --quiet CC=clang CFLAGS='$(FUZZ_CFLAGS)'; }
	$(MAKE) -C fuzz $(BUILT_SOURCES) && $(MAKE) -C fuzz tests/fuzz/fuzzer

fuzz: fuzzer
	cd fuzz && for target in $(FUZZ_TARGETS); do $(MKDIR_P) found/$$target && \
	    FUZZ_TARGET=$$target G_SLICE=always-malloc tests/fuzz/fuzzer -max_len=4096 -timeout=25 \
	        -malloc_limit_mb=1024 -max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$$target- \
	        found/$$target '$(FUZZ_CORPUS)'/$$target || exit; done

## Benchmark

EXTRA_DIST += tests/bench

# make bench CASES='kth lcg' runs some of them.
.PHONY: bench
bench: all
	$(AM_TESTS_ENVIRONMENT) python3 $(srcdir)/tests/bench/bench.py $(CASES)

# What clang-tidy needs to parse any source from the top folder, a flag a line.
.PHONY: lint-flags
CLEANFILES += lint-flags
lint-flags: $(BUILT_SOURCES)
	printf >$@ '%s\n' -std=c11 $(DEFS) -D_GNU_SOURCE -I. -Isrc -I'$(abs_builddir)' -Ilib/include $(DEPENDENCY_CFLAGS) $(CHECK_CFLAGS) \
	    $(FUZZ_CPPFLAGS)
