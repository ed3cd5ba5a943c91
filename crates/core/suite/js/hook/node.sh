#!/bin/sh
# Stands first on the PATH of a recorded command, as `node`. It starts the next `node` there with the hook preloaded,
# even if a script has just replaced NODE_OPTIONS.

IFS= read -r preload <"${0%/*}/../preload"
case $NODE_OPTIONS in
  *"$preload"*) ;;
  *) export NODE_OPTIONS="$preload $NODE_OPTIONS" ;;
esac

# A version manager's `node` searches PATH in its turn, and must not come back here.
set -f
IFS=:
others=
for folder in $PATH; do
  [ "$folder/node" -ef "$0" ] || others=$others${others:+:}${folder:-.}
done
PATH=$others
exec node "$@"
