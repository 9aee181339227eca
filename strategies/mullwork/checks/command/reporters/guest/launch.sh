# Starts a command so that any test runner under it writes a report to $MULLWORK_REPORTS.
# Runners are reached through the environment, so `make test` and `npm test` work too.
here=$(cd "${0%/*}" && pwd)
pwd -P >"$here/root"
export MULLWORK_REPORTS="$here/reports"
export PYTHONPATH="$here/python${PYTHONPATH:+:$PYTHONPATH}"
export NODE_OPTIONS="--require \"$here/node_hook.cjs\" ${NODE_OPTIONS-}"
# Otherwise one module's failure, or its lack of the selected test, hides the later modules' tests.
export MAVEN_OPTS="-Dmaven.test.failure.ignore=true -Dsurefire.failIfNoSpecifiedTests=false ${MAVEN_OPTS-}"

mkdir "$here/bin"
for program in go cargo node python python3 pytest; do
    if command -v "$program" >/dev/null; then
        printf '#!/bin/sh\nexec sh "${0%%/*}/../shim.sh" %s "$@"\n' "$program" >"$here/bin/$program"
        chmod +x "$here/bin/$program"
    fi
done
export PATH="$here/bin:$PATH"

case ${1##*/} in go | cargo | node) exec sh "$here/shim.sh" "$@" ;; esac
exec "$@"
