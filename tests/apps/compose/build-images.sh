#!/usr/bin/env bash
# Builds the two images of specs/examples/outage/compose.yaml without pulling any: each is made of
# programs that Debian has installed on this machine, and the libraries that they load.
set -euo pipefail
cd "$(dirname "$0")"

recipe=$(cat build-images.sh ./*.Dockerfile app.py requirements.txt | sha256sum | cut -c 1-16)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

is_current() {
    [[ $(docker image inspect -f '{{ .Config.Labels.recipe }}' "fencepost-example-$1" 2>/dev/null) == "$recipe" ]]
}

# copy ROOT PATH...: puts each path in the same place under ROOT.
copy() {
    local paths=("${@:2}")
    tar --create --dereference --hard-dereference -C / "${paths[@]#/}" | tar --extract -C "$1"
}

# add_libraries ROOT: adds what the programs and modules under ROOT load.
add_libraries() {
    local libraries
    mapfile -t libraries < <(
        find "$1" -type f \( -name '*.so*' -o -path '*/bin/*' \) -exec ldd {} + 2>/dev/null |
            grep -oP '\s\K/(usr/)?lib\S+' | sort -u
    )
    copy "$1" "${libraries[@]}"
}

gather_db() {
    local version
    version=$(find /usr/lib/postgresql -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n | tail -n 1)
    copy "$1" /bin/sh "/usr/share/postgresql/$version"/{*.*,extension/plpgsql*,timezonesets,tsearch_data} \
        "/usr/lib/postgresql/$version"/{bin/{initdb,postgres,psql},lib/{dict_snowball,plpgsql}.so} \
        /usr/share/zoneinfo/UTC
    ln -s "$version/bin" "$1/usr/lib/postgresql/bin"
    mkdir "$1/etc" "$1/../empty"
    echo 'postgres:x:999:999::/:/bin/sh' >"$1/etc/passwd"
}

gather_api() {
    local library
    library=$(/usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
    copy "$1" /usr/bin/python3 "$library"
    rm -rf "$1$library"/{config-*,test,ensurepip,lib2to3,pydoc_data,tkinter}
    /usr/bin/python3 -m venv "$scratch/venv"
    "$scratch/venv/bin/pip" install --quiet --disable-pip-version-check --target "$1/app" -r requirements.txt
    cp app.py "$1/app/"
}

for image in db api; do
    is_current "$image" && continue
    mkdir -p "$scratch/$image/root"
    "gather_$image" "$scratch/$image/root"
    add_libraries "$scratch/$image/root"
    chmod -R a+rX "$scratch/$image"
    cp "$image.Dockerfile" "$scratch/$image/Dockerfile"
    docker build --quiet --force-rm --network none --label "recipe=$recipe" \
        --tag "fencepost-example-$image" "$scratch/$image"
done
