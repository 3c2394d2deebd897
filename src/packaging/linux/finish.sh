#!/bin/sh
# finish.sh IMAGE OUT VERSION: turns jpackage's image into the archive and the .deb.
# jpackage's own .deb would own neither the command, the menu entry nor the completions, and would depend on the
# packages of the machine that built it.
set -eu
here=$(dirname "$0")
image=$1 out=$2 version=$3
app=$image/lib/app
umask 022

# The checkout's way of starting takes the place of jpackage's, which knows nothing of locales, class caches or hooks.
rm "$image/bin/countersign" "$image/lib/libapplauncher.so" "$image/lib/countersign.png" "$app/countersign.cfg" "$app/.jpackage.xml"
rm -f "$image"/lib/runtime/lib/server/classes_*.jsa
install -m 755 "$here/countersign" "$image/bin/"
install -m 644 "$here/../../main/sh/launch.sh" "$app/"
install -D -m 644 -t "$image/share/applications" "$here/countersign.desktop"
install -D -m 644 -t "$image/share/icons/hicolor/scalable/apps" "$here/countersign.svg"
mkdir -p "$image/share/doc" "$image/share/bash-completion/completions"
mv "$app/notices" "$image/share/doc/countersign"
for jar in "$app"/lib/*.jar; do
  # Exit code 11 says that a jar holds no such file.
  unzip -qjoC "$jar" '*licen[cs]e*' '*notice*' about.html -x '*.class' -d "$image/share/doc/countersign/$(basename "$jar" .jar)" \
    >/dev/null 2>&1 || [ $? = 11 ]
done
find "$image/share/doc" -type d -empty -delete

# start FOLDER JVM_OPTIONS ARGUMENT...
start() {
  folder=$1 options=$2
  shift 2
  env -i HOME="$out/home" PATH=/usr/bin:/bin JAVA_TOOL_OPTIONS="$options" "$folder/bin/countersign" "$@"
}

# Starting makes the class caches. They must hold no machine code, which would suit this processor only.
mkdir "$out/home"
portable='-XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching'
start "$image" "$portable" completion >"$image/share/bash-completion/completions/countersign"
start "$image" "$portable" open --help >/dev/null

# The JVM passes over a cache that does not fit in silence, unless it is told to insist.
mv "$image" "$image-moved"
start "$image-moved" -XX:AOTMode=on --version
start "$image-moved" -XX:AOTMode=on open --version
[ -s "$image-moved/lib/app/hook.aot" ]
mv "$image-moved" "$image"
rm -r "${out:?}/home"
chmod -R u+w,go=rX "$image"

# Both formats keep each file's time, by which the JVM tells that a cache still fits its jars.
tar -C "$image/.." --owner=0 --group=0 -czf "$out/countersign-$version-linux-$(uname -m).tar.gz" countersign

if ! command -v dpkg-deb >/dev/null; then
  echo "There is no dpkg-deb here, so only the archive was made." >&2
  exit 0
fi
root=$out/deb
mkdir -p "$root/DEBIAN" "$root/opt" "$root/usr/bin"
cp -al "$image" "$root/opt/"
mv "$root/opt/countersign/share" "$root/usr/"
cp "$root/usr/share/doc/countersign/NOTICE" "$root/usr/share/doc/countersign/copyright"
install -D -m 644 -t "$root/usr/share/countersign" "$here/apparmor-profile"
install -m 755 -t "$root/DEBIAN" "$here/postinst" "$here/prerm"
ln -s /opt/countersign/bin/countersign "$root/usr/bin/"
{
  cat "$here/control"
  echo "Version: $version"
  echo "Architecture: $(dpkg --print-architecture)"
  echo "Installed-Size: $(du -sk "$root" | cut -f 1)"
} >"$root/DEBIAN/control"
dpkg-deb --root-owner-group -Zxz -z1 --build "$root" "$out"
rm -r "$root"
