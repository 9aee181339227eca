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

go_test() {
    report=$(mktemp "$reports/go.XXXXXX")
    shift
    # A cached result would confirm nothing.
    MULLWORK_REPORTS='' "$program" test -json -count=1 "$@" >"$report"
    status=$?
    case " $* " in *" -json "*) cat "$report" ;; esac
    exit "$status"
}

cargo_test() {
    report=$(mktemp "$reports/cargo.XXXXXX")
    # Stable Rust has no report but its line for each test, which --quiet turns into a dot.
    for word; do
        shift
        case $word in
        -q | --quiet | --no-fail-fast | --nocapture | --no-capture) ;;
        test) set -- "$@" test ${begun---no-fail-fast} && begun='' ;;
        *) set -- "$@" "$word" ;;
        esac
    done
    MULLWORK_REPORTS='' CARGO_TERM_QUIET=false CARGO_TERM_COLOR=never RUST_TEST_NOCAPTURE=0 \
        "$program" "$@" >"$report" 2>&1
    status=$?
    cat "$report"
    exit "$status"
}

node_test() {
    # Node wants a destination for every reporter or for none, so ours replace the command's.
    skip=''
    for word; do
        shift
        case $skip$word in
        next*) skip='' ;;
        --test-reporter | --test-reporter-destination) skip=next ;;
        --test-reporter=* | --test-reporter-destination=*) ;;
        *) set -- "$@" "$word" ;;
        esac
    done
    MULLWORK_REPORTS='' exec "$program" --test-reporter=spec --test-reporter-destination=stdout \
        --test-reporter="$here/node_reporter.cjs" \
        --test-reporter-destination="$(mktemp "$reports/tests.XXXXXX")" "$@"
}

subcommand=''
for word; do
    case $word in -* | +*) ;; *) subcommand=$word && break ;; esac
done

case ${program##*/}:$subcommand in
go:test) go_test "$@" ;;
cargo:test) cargo_test "$@" ;;
node:*)
    case " $* " in *" --test "*)
        "$program" --help | grep -q -e --test-reporter-destination && node_test "$@" ;;
    esac
    # The command may have replaced NODE_OPTIONS or PYTHONPATH since launch.sh set them.
    exec "$program" --require "$here/node_hook.cjs" "$@"
    ;;
py*) export PYTHONPATH="$here/python${PYTHONPATH:+:$PYTHONPATH}" ;;
esac
exec "$program" "$@"
