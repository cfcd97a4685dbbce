AC_INIT([pbsgrid], [0.2.0])
AC_CONFIG_SRCDIR([src/engine/engine.h])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_SUBST([TORQUE_VERSION], [6.1.3])
AC_DEFINE_UNQUOTED([TORQUE_VERSION], ["$TORQUE_VERSION"], [The release of Torque that is emulated.])

AC_PROG_CC
AC_PROG_RANLIB
AM_PROG_AR
PKG_PROG_PKG_CONFIG

dnl The least versions, which bootstrap reads here. Each is set by the newest thing that is used:
dnl   glibc     closefrom                GLib      GStrvBuilder, g_memdup2
dnl   Jansson   json_object_update_new   libxml2   naming the tag that is left open
dnl   zlib      crc32_z                  libcsv    CSV_APPEND_NULL
dnl   SQLite    ON CONFLICT DO UPDATE    libevent  evhttp_set_flags
dnl   libtirpc  xdr_sizeof               OpenSSL   EVP_PKEY_Q_keygen
dnl   Check     ck_assert_double_eq

dnl REQUIRE_BY_HEADER(NAME >= VERSION, HEADER, CONDITION) is for what pkg-config does not know.
AC_DEFUN([REQUIRE_BY_HEADER], [
    AC_MSG_CHECKING([for $1])
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([#include <$2>], [_Static_assert($3, "too old");])],
                      [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); AC_MSG_ERROR([$1 is required])])])

REQUIRE_BY_HEADER([glibc >= 2.34], [features.h], [__GLIBC_PREREQ(2, 34)])
REQUIRE_BY_HEADER([libcsv >= 3.0], [csv.h], [CSV_MAJOR >= 3])
PKG_CHECK_MODULES([CORE], [glib-2.0 >= 2.68 jansson >= 2.13 libxml-2.0 >= 2.9.12 zlib >= 1.2.9])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([SERVER], [sqlite3 >= 3.24 libevent_core >= 2.1.8 libtirpc >= 1.0])
PKG_CHECK_MODULES([WEB], [libevent_core libevent_extra])
PKG_CHECK_MODULES([TLS], [openssl >= 3.0 libevent_openssl])
PKG_CHECK_MODULES([CHECK], [check >= 0.11], [],
                  [AC_MSG_WARN([make check needs the check library: $CHECK_PKG_ERRORS])])
AC_CHECK_LIB([csv], [csv_init], [CORE_LIBS="$CORE_LIBS -lcsv -lm -ldl"],
             [AC_MSG_ERROR([libcsv is required])])
AC_CHECK_PROG([RPCGEN], [rpcgen], [rpcgen])
AS_IF([test -z "$RPCGEN"], [AC_MSG_ERROR([rpcgen is required])])

AC_DEFINE([GLIB_VERSION_MIN_REQUIRED], [GLIB_VERSION_2_68], [What GLib deprecates later is allowed.])
AC_DEFINE([GLIB_VERSION_MAX_ALLOWED], [GLIB_VERSION_2_68], [What GLib adds later draws a warning.])

dnl qstat and pbsnodes load libxml2 only when they print XML, by the name that the linker records.
AC_CHECK_TOOL([READELF], [readelf], [readelf])
AC_MSG_CHECKING([for the soname of libxml2])
saved_LIBS=$LIBS
LIBS="$CORE_LIBS $LIBS"
AC_LINK_IFELSE([AC_LANG_CALL([], [xmlNewTextWriter])],
               [LIBXML_SONAME=$($READELF -d conftest$EXEEXT | grep -o 'libxml2\.so[[.0-9]]*')])
LIBS=$saved_LIBS
AC_MSG_RESULT([$LIBXML_SONAME])
AS_IF([test -z "$LIBXML_SONAME"], [AC_MSG_ERROR([a shared libxml2 is required])])
AC_DEFINE_UNQUOTED([LIBXML_SONAME], ["$LIBXML_SONAME"], [The file that dlopen finds libxml2 in.])

AC_CHECK_PROG([LOWDOWN], [lowdown], [lowdown])
AS_IF([test -z "$LOWDOWN"], [AC_MSG_WARN([the manual pages need lowdown, and are left out])])
AM_CONDITIONAL([MAN_PAGES], [test -n "$LOWDOWN"])
AC_CHECK_PROGS([PYTEST], [pytest-3 pytest], [pytest])

dnl Warnings are for our code, so the dependencies' headers count as the system's.
DEPENDENCY_CFLAGS=$(echo " $CORE_CFLAGS $SERVER_CFLAGS $TLS_CFLAGS" | sed 's/ -I/ -isystem /g')
AC_SUBST([DEPENDENCY_CFLAGS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings in the source errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
