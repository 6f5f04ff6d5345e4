#!/usr/bin/env bash
# Runs a command beside a Blender that has a window: Debian 13's, in a chroot made on first use.
# The checkout is visible inside as /checkout, and the test data beside it. Usage: window_blender.sh COMMAND...
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
root=${HANIBAL_WINDOW_ROOT:-${XDG_CACHE_HOME:-$HOME/.cache}/hanibal/window-root}
packages=(blender python3-numpy python3-requests libgl1-mesa-dri libglx-mesa0 libegl1 libgl1
          xvfb xauth xdotool scrot)

fail() { echo "$1" >&2; exit 1; }

# The mounts live in a namespace of their own, so they end with the command.
inside() {
  unshare -m bash -c '
    set -e
    root=$1 checkout=$2; shift 2
    mkdir -p "$root/checkout"
    mount -t proc proc "$root/proc"
    mount --rbind /dev "$root/dev"
    mount --bind "$checkout" "$root/checkout"
    if [ -d "$checkout/../shared" ]; then
      mkdir -p "$root/shared"
      mount --bind -o ro "$checkout/../shared" "$root/shared"
    fi
    exec chroot "$root" env -i HOME=/root LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
      PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"' - "$root" "$checkout" "$@"
}

[ "$(id -u)" = 0 ] || fail "The window tests use a chroot, which needs root: run 'sudo make test-window'."
if [ ! -e "$root/.ready" ]; then
  command -v debootstrap >/dev/null || fail "debootstrap is missing: run 'apt-get install debootstrap'."
  echo "Installing Debian 13 with Blender in $root (1.5 GB, once)" >&2
  mkdir -p "$root"
  [ -x "$root/usr/bin/apt-get" ] || debootstrap --variant=minbase trixie "$root" >&2
  inside apt-get update -qq >&2
  inside apt-get install -y -qq --no-install-recommends "${packages[@]}" >&2
  touch "$root/.ready"
fi
inside "$@"
