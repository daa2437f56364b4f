# shellcheck shell=sh disable=SC2154

# Sends a request to a URL on an origin, and leaves the answer in $status and in files.
send() {
    case $2 in "$1" | "$1"[/?]*) shift ;; *) give_up "a request would go to another origin than in the run" ;; esac
    : >"$work/reply"
    answer=$(curl --disable --silent --show-error --http1.1 --path-as-is --globoff --noproxy '*' \
        --header Expect: --output "$work/reply" --dump-header "$work/headers" \
        --write-out '%{http_code} %{redirect_url}' "$@") || :
    status=${answer%% *} next=${answer#* }
    echo "  status $status" >&2
}

# Follows the redirects that turn into a GET. Its arguments are the origin, the method and curl's options.
follow() {
    origin=$1 method=$2 hops=20
    shift 2
    while [ -n "$next" ] && [ $((hops -= 1)) -ge 0 ]; do
        case $method$status in *303 | GET30[1278] | POST30[12]) ;; *) give_up "a redirect asks for the request again" ;; esac
        method=GET
        send "$origin" "$next" "$@"
    done
}

origin_of() { printf '%s\n' "$1" | cut -d / -f 1-3; }

# Runs a program in a folder, and gives it the status that a request would have.
program() {
    if (cd "$1" && shift && env "$@") <"$work/body" >"$work/reply"; then status=200; else status=500; fi
}

succeeded() { [ "$status" -ge 100 ] && [ "$status" -lt 400 ]; }

reply() { cat "$work/reply"; }

# jq would round a long number.
json_at() {
    perl -0777 -MJSON::PP -e '$json = JSON::PP->new->utf8->allow_nonref->allow_bignum; $at = $json->decode(<STDIN>);
        $at = ref $at eq "ARRAY" ? $at->[$_] : $at->{$_} for @{$json->decode($ARGV[0])};
        $text = $json->encode($at); utf8::encode($at); print $text =~ /^"/ ? $at : $text if $text ne "null"' "$1"
}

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

fresh() { printf a1%s "$(LC_ALL=C tr -dc a-z0-9 </dev/urandom 2>/dev/null | head -c "$(($1 - 2))")"; }

in_json() { printf '%s\n' "$1" | sed 's/[\\"]/\\&/g'; }

in_url() { printf %s "$1" | perl -0777 -pe 's/[^A-Za-z0-9._~-]/sprintf "%%%02X", ord $&/ge'; }

in_base64() { printf %s "$1" | base64 | tr -d '\n'; }
