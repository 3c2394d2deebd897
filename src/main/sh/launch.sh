# shellcheck shell=sh disable=SC2154
# Starts the application in $app on the Java in $jdk, with the caller's arguments. Sourced by each launcher,
# whose real path is $launcher.

# The JVM decodes file names and arguments by the locale, and mangles them under one that is not UTF-8.
# A locale that is not installed counts as ASCII, whatever its name.
case ${LC_ALL:-${LC_CTYPE:-${LANG:-}}} in
  C.[Uu][Tt][Ff]*8) ;;
  *[Uu][Tt][Ff]*8) [ "$(locale charmap 2>/dev/null)" = UTF-8 ] || export LC_ALL=C.UTF-8 ;;
  *) export LC_ALL=C.UTF-8 ;;
esac

case ${1:-open} in
  open | demo) frontend=window ;;
  *) frontend=terminal ;;
esac

# Replaces the shell with the JVM. A cache is valid only for the options that created it, so they are defined once.
exec_java() {
  if [ "$frontend" = window ]; then
    set -- --add-modules javafx.controls,javafx.fxml --enable-native-access=javafx.graphics "$@"
    # The window stays open, so its hottest code reaches the optimizing compiler. Without profiling, the start stays quick.
    set -- -XX:-C1ProfileBranches -XX:-C1ProfileCalls -XX:-C1ProfileVirtualCalls -XX:-C1ProfileInlinedCalls \
      -XX:-C1ProfileCheckcasts -XX:Tier4InvocationThreshold=100000 -XX:Tier4MinInvocationThreshold=20000 \
      -XX:Tier4CompileThreshold=300000 -XX:Tier4BackEdgeThreshold=1000000 "$@"
    # A package has JavaFX in its runtime, because a cache that names a module path cannot be moved.
    [ ! -d "$app/javafx" ] || set -- --module-path "$app/javafx" "$@"
  else
    # Most code runs once for each action, so it is compiled early. The window needs that core for its own start.
    set -- -XX:Tier0InvokeNotifyFreqLog=4 -XX:Tier3InvocationThreshold=20 -XX:Tier3MinInvocationThreshold=10 "$@"
    # A task ends before the optimizing compiler pays for itself.
    set -- -XX:TieredStopAtLevel=1 "$@"
    # Otherwise the JVM faults its heap in page by page, and ends by waiting 0.3 s for any thread that reads a socket.
    set -- -XX:+UseTransparentHugePages -XX:UserThreadWaitAttemptsAtExit=0 "$@"
  fi
  # A later JDK may not know every option.
  exec "$jdk/bin/java" -XX:+UnlockDiagnosticVMOptions --enable-native-access=ALL-UNNAMED -XX:+UseSerialGC -Xms128m -Xmn32m -XX:-UsePerfData \
    -XX:+IgnoreUnrecognizedVMOptions -XX:-AOTRecordTraining -XX:-AOTReplayTraining \
    -Xlog:disable -Dorg.sqlite.lib.path="$app/native" \
    -Dcountersign.launcher="$launcher" -cp "$app/countersign.jar" "$@"
}

# The JVM's cache of loaded classes halves the start. It belongs to one jar and one JDK, and without it all still works.
prepare_cache() {
  cache=$app/$frontend.aot
  [ ! -f "$cache" ] || [ "$app/countersign.jar" -nt "$cache" ] || [ "$jdk/release" -nt "$cache" ] || return 0
  echo "Preparing a quick start ($frontend)..." >&2
  (exec_java -XX:AOTCacheOutput="$cache.$$" -Dglass.platform=Headless -Dprism.order=sw dev.countersign.aot.AotTrainingMain "$frontend") \
    </dev/null >/dev/null 2>&1 || : >"$cache.$$"
  mv -f "$cache.$$" "$cache"
}

case "${1:-} ${2:-}" in
  "hook claude" | "hook codex" | "hook gemini")
    # The small cache serves a hook that only passes its call to a console. A wrong guess costs time, and nothing else.
    [ ! -S "${COUNTERSIGN_HOME:-${XDG_DATA_HOME:-${HOME:-}/.local/share}/countersign}/hooks/socket-1" ] || frontend=hook
    # An agent continues after any failure but exit code 2 with a message on standard error.
    (exec_java -XX:AOTCache="$app/$frontend.aot" dev.countersign.Main "$@") && exit
    echo "Countersign failed, so the call is refused." >&2
    exit 2
    ;;
esac

if [ -w "$app" ]; then
  prepare_cache
  requested_frontend=$frontend frontend=hook
  prepare_cache
  frontend=$requested_frontend
fi
exec_java -XX:AOTCache="$app/$frontend.aot" dev.countersign.Main "$@"
