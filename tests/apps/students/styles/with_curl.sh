token=$(curl -s "$BASE_URL/members" --json "{\"name\": \"c$$\", \"password\": \"pw\"}" | cut -d'"' -f4)
trap 'curl -s -o /dev/null -X DELETE -H "Authorization: Bearer $token" "$BASE_URL/me"' EXIT
try() {
    got=$(curl -s -o /dev/null -w '%{http_code}' -H "Authorization: Bearer $token" "$BASE_URL/notices" \
        --json "{\"title\": \"$(printf "%0$1d" 7)\"}")
    if [ "$got" = "$2" ]; then echo "✓ $1 characters"; else echo "✗ $1 characters"; fi
}
try 79 201
try 80 201
try 81 422
