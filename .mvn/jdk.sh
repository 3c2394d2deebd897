# shellcheck shell=sh
# Sourced by mvnw and countersign. Sets $jdk to the home of a JDK 25 or newer, or exits.

is_jdk() {
  [ -x "$1/bin/javac" ] && [ -r "$1/release" ] || return 1
  while IFS='=".' read -r key _ major _; do
    [ "$key" = JAVA_VERSION ] && { [ "${major%%[!0-9]*}" -ge 25 ]; return; }
  done <"$1/release"
  return 1
}

find_jdk() {
  for jdk in "${JAVA_HOME:-}" /usr/lib/jvm/* /usr/lib64/jvm/* /Library/Java/JavaVirtualMachines/*/Contents/Home \
    /opt/homebrew/opt/openjdk*/libexec/openjdk.jdk/Contents/Home "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/* \
    "${HOME:-}"/.jdks/*/lib/jvm; do
    is_jdk "$jdk" && return
  done
  jdk=$(command -v javac) && jdk=$(readlink -f "$jdk") && jdk=${jdk%/bin/javac} && is_jdk "$jdk"
}

find_jdk || {
  echo "Countersign needs JDK 25 or newer: install one (sudo apt install openjdk-25-jdk, or Temurin 25) or point JAVA_HOME at it." >&2
  exit 2
}
