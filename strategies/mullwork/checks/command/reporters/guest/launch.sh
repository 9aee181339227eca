# Starts a command so that any test runner under it writes a report to $MULLWORK_REPORTS.
# Runners are reached through the environment, so `make test` and `npm test` work too.
here=$(cd "${0%/*}" && pwd)
pwd -P >"$here/root"
export MULLWORK_REPORTS="$here/reports"
export PYTHONPATH="$here/python${PYTHONPATH:+:$PYTHONPATH}"
export NODE_OPTIONS="--require \"$here/node/hook.cjs\" ${NODE_OPTIONS-}"
. "$here/maven.sh"

# The shell code that the command consists of, if we know where that is.
script_of() {
    case ${1##*/} in
    npm | pnpm | yarn) grep -Ev '": *"[~^<>=0-9]' package.json ;; # A version range may hold ||.
    make) cat GNUmakefile makefile Makefile ;;
    sh | bash | dash | zsh)
        for word; do
            if [ "$word" != "$1" ] && [ -f "$word" ]; then cat "$word"; else echo "$word"; fi
        done
        ;;
    *.sh) cat "$1" ;;
    esac 2>/dev/null
}

# In `a && b`, an older failure in a would hide all of b. So a runner that has reported its
# failures exits with 0, unless the script might act on that status in some other way.
if [ -z "${MULLWORK_OWN_REPORT-}" ] && script=$(script_of "$@"; :) && [ -n "$script" ] &&
    ! printf '%s\n' "$script" | grep -Eq '\|\||\$\?|(^|[^[:alnum:]_-])(if|while|until|!) +[^[ ]'; then
    export MULLWORK_KEEP_GOING=1
    : >"$here/keep_going"
fi

mkdir "$here/bin"
for program in go cargo mvn node python python3 pytest; do
    if command -v "$program" >/dev/null; then
        printf '#!/bin/sh\nexec sh "${0%%/*}/../shim.sh" %s "$@"\n' "$program" >"$here/bin/$program"
        chmod +x "$here/bin/$program"
    fi
done
export PATH="$here/bin:$PATH"

case ${1##*/} in go | cargo | mvn | mvnw | node) exec sh "$here/shim.sh" "$@" ;; esac
exec "$@"
