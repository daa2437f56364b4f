# shellcheck shell=sh disable=SC2154

# Sends a request, and leaves the answer in $status and in files.
send() {
    : >"$work/reply"
    status=$(curl --disable --silent --show-error --http1.1 --path-as-is --globoff --noproxy '*' \
        --header Expect: --output "$work/reply" --dump-header "$work/headers" \
        --write-out '%{http_code}' "$@") || :
    echo "  status $status" >&2
}

# Runs a program in a folder, and gives it the status that a request would have.
program() {
    if (cd "$1" && shift && env "$@") <"$work/body" >"$work/reply"; then status=200; else status=500; fi
}

succeeded() { [ "$status" -ge 100 ] && [ "$status" -lt 400 ]; }

stop() {
    echo "stopped: $1" >&2
    exit 2
}

reply() { cat "$work/reply"; }

json_at() { jq -jc --argjson path "$1" 'getpath($path) | values'; }

header() {
    NAME=$1 awk 'index(tolower($0), tolower(ENVIRON["NAME"]) ":") == 1 {
        sub(/^[^:]*:[ \t]*/, ""); sub(/\r$/, ""); found = $0 } END { print found }' "$work/headers"
}

cookie() { NAME=$2 awk -F '\t' '$6 == ENVIRON["NAME"] { print $7; exit }' "$1"; }

matching() { REGEX=$1 perl -0777 -ne 'print((grep { defined } @{^CAPTURE}, $&)[0]) if /$ENV{REGEX}/'; }

repeated() {
    UNIT=$2 LC_ALL=C awk -v n="$1" 'BEGIN {
        for (i = 0; i < 1000; i++) block = block ENVIRON["UNIT"]
        for (; n >= 1000; n -= 1000) printf "%s", block
        for (; n > 0; n--) printf "%s", ENVIRON["UNIT"] }'
}

counted() { awk -v i="$1" -v last="$2" 'BEGIN { for (; i <= last; i++) printf "%d\n", i }'; }

fresh() { printf a1%s "$(LC_ALL=C tr -dc a-z0-9 </dev/urandom 2>/dev/null | head -c "$(($1 - 2))")"; }

in_json() { printf '%s\n' "$1" | sed 's/[\\"]/\\&/g'; }

in_url() { VALUE=$1 jq -jn 'env.VALUE | @uri'; }

in_base64() { printf %s "$1" | base64 | tr -d '\n'; }
