#!/bin/sh
# Builds the emulator in the given folder, which then serves as the library folder.
# Needs g++ on x86-64 Linux.
set -eu
here=$(dirname "$0")
mkdir -p "$1"
folder=$(cd "$1" && pwd)
flags='-std=c++17 -O1 -fPIC -mf16c -w -fno-strict-aliasing -fno-gnu-unique -fsanitize=alignment -fsanitize-undefined-trap-on-error'
rm -f "$folder"/[0-9]*.so
cp "$here/device.h" "$folder"
# shellcheck disable=SC2086
g++ $flags -x c++-header -o "$folder/device.h.gch" "$folder/device.h"
g++ -std=c++17 -fPIC -shared -w -DBUILD_FOLDER="\"$folder\"" -DKERNEL_FLAGS="\"$flags\"" -o "$folder/libcuda.so.1" "$here/driver.cpp" -ldl
ln -sf libcuda.so.1 "$folder/libnvrtc.so.13"
