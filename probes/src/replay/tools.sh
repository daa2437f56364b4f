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

# Prints nothing if the page has several values that match, as any of them may be someone else's.
only_match() {
    REGEX=$1 perl -0777 -ne 'my %found = map { $_ => 1 } /$ENV{REGEX}/g; print keys %found if keys %found == 1'
}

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

# Tampers with a token in one of the ways that a spec's list of forgeries has.
forged() {
    HOW=$1 TOKEN=$2 jq -jn 'env.HOW as $how | env.TOKEN | split(".") as [$head, $claims, $signature] |
        def encoded: tojson | @base64 | gsub("="; "") | gsub("[+]"; "-") | gsub("/"; "_");
        def changed: [match("[A-Za-z0-9]"; "g").offset] as $all | $all[$all | length / 2 | floor] as $at |
            .[:$at] + (if .[$at:$at + 1] == "1" then "2" else "1" end) + .[$at + 1:];
        def altered: (numbers | floor + 1), (strings | changed), (booleans | not), "changed";
        def claiming(edit): $claims | gsub("-"; "+") | gsub("_"; "/") | @base64d | fromjson | edit |
            "\($head).\(encoded).\($signature)";
        if $how == "token cut short" then sub("=+$"; "")[:-4]
        elif $how == "one letter changed" then changed
        elif $how == "one letter of the signature changed" then "\($head).\($claims).\($signature | changed)"
        elif $how == "signature removed" then "\($head).\($claims)."
        elif $how == "a claim added" then claiming(.fencepost = true)
        elif $how == "a claim changed" then
            claiming((if has("exp") then "exp" else keys_unsorted[0] end) as $name | .[$name] |= first(altered))
        elif $how | startswith("alg: ") then "\({alg: $how[5:], typ: "JWT"} | encoded).\($claims)."
        else "" end'
}
