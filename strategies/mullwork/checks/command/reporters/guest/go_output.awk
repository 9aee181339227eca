# Turns the events of `go test -json` back into what the command would have printed.
# `shown` is json, all (as with -v) or failures.
function field(name) {
    if (!match($0, "\"" name "\":\"")) return ""
    rest = substr($0, RSTART + RLENGTH)
    gsub(/\\\\/, "\001", rest)
    gsub(/\\"/, "\002", rest)
    return substr(rest, 1, index(rest, "\"") - 1)
}

function unescaped(text) {
    gsub(/\\n/, "\n", text)
    gsub(/\\t/, "\t", text)
    gsub(/\\u003c/, "<", text)
    gsub(/\\u003e/, ">", text)
    gsub(/\\u0026/, "\\&", text)
    gsub(/\002/, "\"", text)
    gsub(/\001/, "\\", text)
    return text
}

shown == "json" || !/^\{/ { print; next }

{
    action = field("Action")
    package = field("Package")
    name = field("Test")
    test = package " " name
    text = unescaped(field("Output"))
    if (shown == "all") printf "%s", text
    else if (name != "") {
        if (text ~ /^ *--- FAIL/) held[test] = text held[test]
        else if (text !~ /^=== /) held[test] = held[test] text
        if (action == "fail") printf "%s", held[test]
        if (action ~ /^(pass|fail|skip)$/) delete held[test]
    } else {
        # What is still held is from a test that took its package down.
        if (text ~ /^FAIL\t/) for (test in held) if (index(test, package " ") == 1) {
            printf "%s", held[test]
            delete held[test]
        }
        if (text != "PASS\n" && text !~ /^coverage: /) printf "%s", text
    }
    fflush()
}
