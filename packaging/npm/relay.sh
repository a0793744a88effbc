#!/bin/sh
# Passes the launcher's signals on to the binary, whose process id is the argument. It reads one signal's name a line.
#
# Node 20 can't replace itself with the binary, and as its parent it can't do two things that this third process can:
# - Ctrl-C goes to the whole process group, and toolbind takes a second signal as an order to stop at once. So a signal
#   that has reached this script too has reached the binary, and is not sent again.
# - When the launcher is killed with SIGKILL, this script's input ends, and it kills the binary.
binary=$1
for signal in INT TERM HUP QUIT; do
  # shellcheck disable=SC2064 # Each trap keeps the name of its own signal.
  trap "received_$signal=yes interrupted=yes" "$signal"
done

while :; do
  interrupted=
  if read -r signal; then
    eval "received=\${received_$signal-} received_$signal="
    [ -n "${received-}" ] || kill -s "$signal" "$binary"
  elif [ -z "$interrupted" ]; then
    kill -s KILL "$binary"
    exit
  fi
done
