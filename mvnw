#!/bin/sh
# Runs the installed Maven on a JDK 25, whatever the default java is, and installs what the tests need.
set -eu
root=$(dirname "$(readlink -f "$0")")
# shellcheck source=.mvn/jdk.sh
. "$root/.mvn/jdk.sh"
# shellcheck source=.mvn/prerequisites.sh
. "$root/.mvn/prerequisites.sh"
command -v mvn >/dev/null || {
  echo "Countersign needs Maven 3.10 or newer to build, and mvn is not on PATH: https://maven.apache.org/install.html" >&2
  exit 2
}
case " $* " in *" verify "* | *" test "*)
  install_prerequisites bwrap nsenter git git-lfs curl python3 setfacl gtk xtst fonts || exit 2
  ;;
esac
JAVA_HOME=$jdk exec mvn -f "$root/pom.xml" "$@"
