#!/bin/bash -p
# Replaces a program that needs the developer's sign-in. It sends the working directory and the arguments
# to the gateway, then evaluates the NUL-terminated statements that the gateway answers with.
program=${0##*/}

run_in_sandbox() {
  local directory remaining=$PATH:
  while [[ $remaining ]]; do
    directory=${remaining%%:*} remaining=${remaining#*:}
    if [[ -f $directory/$program && -x $directory/$program && ! $directory/$program -ef $0 ]]; then
      exec "$directory/$program" "$@" 9>&-
    fi
  done
  echo "$program: command not found in the sandbox" >&2
  exit 127
}

if [[ $program == git ]]; then
  subcommand= is_option_value=
  for argument; do
    case $is_option_value$argument in
      -C | -c | --git-dir | --work-tree | --namespace | --config-env) is_option_value=1 ;;
      -*) ;;
      *) [[ $is_option_value ]] || { subcommand=$argument; break; }; is_option_value= ;;
    esac
  done
  [[ $subcommand =~ ^(push|fetch|pull|ls-remote)$ && ! $GIT_DIR ]] || run_in_sandbox "$@"
fi

# A process without a network namespace has no gateway.
{ exec 9<>/dev/tcp/127.0.0.1/@PORT@; } 2>/dev/null || run_in_sandbox "$@"
printf '%s\0' "$program" "$PWD" "$#" "$@" >&9
while IFS= read -r -d '' statement <&9; do
  eval "$statement"
done
echo "$program: the connection to Countersign was closed" >&2
exit 1
