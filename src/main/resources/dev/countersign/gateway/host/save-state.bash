# Sourced at the end of one segment of a split command line. Writes to the file $1 a script that restores
# the shell's directory, variables, functions, options and exit status for the next segment.
countersign_status=$?
{
  countersign_options=$(shopt -p; set +o)
  [[ $- == *e* ]] && countersign_options+=$'\nset -e'
  set +eux
} 2>/dev/null
{
  printf 'command rm -f -- %q; cd -- %q || exit\n' "$1" "$PWD"
  while IFS= read -r countersign_name; do
    case $countersign_name in
      _ | countersign_* | BASH* | COMP_* | DIRSTACK | EPOCH* | UID | EUID | FUNCNAME | GROUPS | HISTCMD | LINENO) ;;
      PIPESTATUS | PPID | PWD | RANDOM | SRANDOM | SECONDS | SHELLOPTS | SHLVL) ;;
      *) declare -p "$countersign_name" ;;
    esac
  done < <(compgen -v)
  declare -f
  printf '%s\nreturn %d\n' "$countersign_options" "$countersign_status"
} >|"$1"
exit "$countersign_status"
