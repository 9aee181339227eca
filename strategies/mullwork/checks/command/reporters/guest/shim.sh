# Runs the program $1, adding what makes it report each test.
here=$(cd "${0%/*}" && pwd)
program=$1
shift

# A version manager looks the program up again, and must not find this shim.
PATH=":$PATH:"
while case $PATH in *":$here/bin:"*) ;; *) false ;; esac; do
    PATH="${PATH%%":$here/bin:"*}:${PATH#*":$here/bin:"}"
done
PATH=${PATH#:}
PATH=${PATH%:}

# A runner unsets the variable, so that one which its tests start reports nothing.
reports=${MULLWORK_REPORTS-}
[ -n "$reports" ] || exec "$program" "$@"

# Exits as the runner did. $1 matches a line of its report that tells of a failure.
finish() {
    [ -n "${MULLWORK_KEEP_GOING-}" ] && grep -Eq "$1" "$report" && exit 0
    exit "$(cat "$status")"
}

go_test() {
    report=$(mktemp "$reports/go.XXXXXX") status=$(mktemp "$reports/status.XXXXXX")
    shown=failures state=before
    for word; do
        shift
        case $state:$word in
        # -exec also turns off the cache of results, which would confirm nothing.
        before:test) set -- "$@" test && state=begun && continue ;;
        begun:-C) set -- "$@" -C && state=folder && continue ;; # It must be the first option.
        folder:* | begun:-C=*) set -- "$@" "$word" && state=begun && continue ;;
        begun:*) set -- "$@" -json -exec "sh '$here/go_exec.sh'" && state=done ;;
        esac
        case $word in
        -json | --json) shown=json ;;
        -v | --v | -v=true | -test.v | -bench*) [ $shown = json ] || shown=all ;;
        esac
        set -- "$@" "$word"
    done
    [ $state = done ] || set -- "$@" -json -exec "sh '$here/go_exec.sh'"
    { MULLWORK_REPORTS='' "$program" "$@"; echo $? >"$status"; } |
        tee "$report" | awk -v shown=$shown -f "$here/go_output.awk"
    finish '"Action":"fail"'
}

cargo_test() {
    report=$(mktemp "$reports/cargo.XXXXXX") status=$(mktemp "$reports/status.XXXXXX")
    # Stable Rust has no report but its line for each test, which --quiet turns into a dot.
    begun=''
    for word; do
        shift
        case $begun:$word in
        *:-q | *:--quiet | *:--no-fail-fast | *:--format=terse) ;;
        :test | :t) set -- "$@" test --no-fail-fast && begun=yes ;;
        *) set -- "$@" "$word" ;;
        esac
    done
    { MULLWORK_REPORTS='' CARGO_TERM_QUIET=false "$program" "$@" 2>&1; echo $? >"$status"; } |
        tee "$report"
    finish 'error.*: (doc)?test failed, to rerun pass'
}

node_test() {
    reporters=0 destinations=0
    set -f
    for word in ${NODE_OPTIONS-} "$@"; do
        case $word in
        --test-reporter | --test-reporter=*) reporters=$((reporters + 1)) ;;
        --test-reporter-destination*) destinations=$((destinations + 1)) ;;
        esac
    done
    # Beside ours, Node's defaults no longer apply. It pairs reporters and destinations in order.
    if [ $reporters = 0 ]; then
        case $("$program" --version) in v1* | v2[012].*) default=tap ;; *) default=spec ;; esac
        set -- --test-reporter=$default "$@"
    fi
    [ $destinations != 0 ] || set -- --test-reporter-destination=stdout "$@"
    exec "$program" --test-reporter="$here/node/node_test.cjs" \
        --test-reporter-destination=stdout "$@"
}

# Whether --test is among Node's own options, and not an argument of a script.
is_node_test() {
    previous=''
    for word; do
        case $previous:$word in
        *:--test) "$program" --help | grep -q -e --test-reporter-destination && return || break ;;
        *=*:[!-]*) break ;;
        *:-* | -r:* | -C:* | --require:* | --import:* | --*loader:* | --test-*:* | --env-file:*) ;;
        *) break ;;
        esac
        previous=$word
    done
    return 1
}

subcommand='' previous=''
for word; do
    case $previous:$word in
    *:-* | *:+* | -[CZ]:* | --config:* | --color:*) previous=$word ;;
    *) subcommand=$word && break ;;
    esac
done

case "${program##*/}:$subcommand: $* " in
# These run no test, or their output is for another program.
go:test:*" -"[cnh]" "* | go:test:*" -list"[\ =]*) ;;
cargo:*" --no-run "* | cargo:*" --list "* | cargo:*" --message-format"* | cargo:*" --format"?json*) ;;
go:test:*) command -v awk >/dev/null && go_test "$@" ;;
cargo:test:* | cargo:t:*) cargo_test "$@" ;;
mvn*)
    . "$here/maven.sh"
    # Maven no longer fails if -Dtest matches nothing, so show that tests were expected.
    case " $* " in *" -Dtest="*) echo '[]' >"$(mktemp "$reports/tests.XXXXXX")" ;; esac
    ;;
node:*)
    is_node_test "$@" && node_test "$@"
    # The command may have replaced NODE_OPTIONS or PYTHONPATH since launch.sh set them.
    case ${NODE_OPTIONS-} in *"$here"*) ;; *)
        export NODE_OPTIONS="--require \"$here/node/hook.cjs\" ${NODE_OPTIONS-}"
        ;;
    esac
    ;;
py*)
    case ${PYTHONPATH-} in "$here/python"*) ;; *)
        export PYTHONPATH="$here/python${PYTHONPATH:+:$PYTHONPATH}"
        ;;
    esac
    ;;
esac
exec "$program" "$@"
