#!/bin/sh
# Stands in for `acton test`. It keeps its arguments in $ARGUMENTS, prints and writes what the real one did in the run
# $SAVED, and ends with $STATUS. Like the real one, it refuses --save-test-trace twice.
printf '%s\n' "$@" >"$ARGUMENTS"
traces= reports=
for word; do
  case $word in
    --save-test-trace=*) [ -z "$traces" ] || exit 2; traces=${word#*=} ;;
    --save-test-trace) exit 2 ;;
    --junit-path=*) reports=${word#*=} ;;
  esac
done
mkdir -p "$traces" "$reports"
cp -R "$SAVED"/traces/. "$traces"
cp -R "$SAVED"/junit/. "$reports"
# A later test whose name gives the same file.
if [ -n "$REPLACING" ]; then
  sleep 2
  cp "$REPLACING" "$traces/$REPLACED"
fi
cat "$SAVED/console.txt"
exit "$STATUS"
