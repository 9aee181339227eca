# Runs one package's test binary for `go test -exec`. A panic or log.Fatal ends the binary and
# would hide the later tests, so it is then run again without those that are done.
log=$(mktemp "${0%/*}/reports/log.XXXXXX")
skip='' result=0 done=''
for word; do
    case $word in -test.skip=*) skip="${word#*=}|" ;; esac
done

while :; do
    "$@" -test.failfast=false ${done:+"-test.skip=$skip^($done)\$"} >"$log" 2>&1
    status=$?
    # Before Go 1.20 there is no -test.skip.
    grep -q 'not defined: -test.skip' "$log" && break
    cat "$log"
    [ $status = 0 ] && break
    result=$status
    # The tests that have a result, or else the one that was running. None, if the binary finished.
    more=$(awk '
        { sub(/^\026/, "") }
        /^(PASS|FAIL)$|^panic: test timed out/ { finished = 1 }
        /^--- (PASS|FAIL|SKIP): / && $3 !~ /\// { names = names "|" $3 }
        /^=== (RUN|CONT) / { split($3, parts, "/"); running = "|" parts[1] }
        END { if (!finished) print substr(names ? names : running, 2) }' "$log")
    case "|$done|" in *"|$more|"*) break ;; esac
    [ -n "$more" ] || break
    done=${done:+$done|}$more
done
exit $result
