# shellcheck shell=sh
# Sourced by mvnw and countersign. Installs missing system packages on Linux.

# One row for each prerequisite: its name, then its package for apt-get, dnf, pacman and zypper.
PACKAGE_TABLE='
bwrap    bubblewrap        bubblewrap       bubblewrap bubblewrap
nsenter  util-linux        util-linux       util-linux util-linux
git      git               git              git        git
git-lfs  git-lfs           git-lfs          git-lfs    git-lfs
curl     curl              curl             curl       curl
python3  python3           python3          python     python3
setfacl  acl               acl              acl        acl
gtk      libgtk-3-0        gtk3             gtk3       libgtk-3-0
xtst     libxtst6          libXtst          libxtst    libXtst6
fonts    fonts-dejavu-core dejavu-sans-fonts ttf-dejavu dejavu-fonts
'

has_library() {
  PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null | grep -q "$1"
}

is_installed() {
  case $1 in
    gtk) has_library 'libgtk-3\.so\.0' ;;
    xtst) has_library 'libXtst\.so\.6' ;;
    fonts) [ -n "$(find /usr/share/fonts -name '*.[ot]tf' -print -quit 2>/dev/null)" ] ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

# Sets $install_command and $package_column for the system's package manager. Fails if none is known.
detect_package_manager() {
  if command -v apt-get >/dev/null; then
    package_column=2
    install_command='apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends'
  elif command -v dnf >/dev/null; then
    package_column=3 install_command='dnf install -y'
  elif command -v pacman >/dev/null; then
    package_column=4 install_command='pacman -S --needed --noconfirm'
  elif command -v zypper >/dev/null; then
    package_column=5 install_command='zypper --non-interactive install'
  else
    return 1
  fi
}

# Installs those of the named prerequisites that are missing: without asking if $CI is set, otherwise after a yes on a
# terminal. Fails, printing the command, if any is still missing.
install_prerequisites() {
  missing=
  for name; do
    is_installed "$name" || missing="$missing $name"
  done
  [ -n "$missing" ] && [ "$(uname)" = Linux ] || return 0
  detect_package_manager || {
    echo "Missing prerequisites:$missing. Install them with your package manager." >&2
    return 1
  }
  for name in $missing; do
    install_command="$install_command $(echo "$PACKAGE_TABLE" | awk -v name="$name" -v column="$package_column" '$1 == name { print $column }')"
  done
  echo "Missing prerequisites:$missing. To install them, as root: $install_command" >&2
  if [ -z "${CI:-}" ]; then
    [ -t 0 ] || return 1
    printf 'Run that now? [y/N] ' >&2
    read -r answer || return 1
    case $answer in [yY] | [yY]es) ;; *) return 1 ;; esac
  fi
  if [ "$(id -u)" = 0 ]; then sh -c "$install_command"; else sudo sh -c "$install_command"; fi >&2
}
