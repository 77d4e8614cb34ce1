# Sourced by the other scripts, from the top of the checkout. `set_up [EXTRA]` installs what is
# missing, and puts accfort and its gfortran on PATH.
#
# System packages come from apt, as root or with sudo. Without those, they come from conda-forge
# into .toolchain. Python packages go into .venv.
# shellcheck shell=bash

toolchain=$PWD/.toolchain
venv=$PWD/.venv

fail() {
  echo "error: $*" >&2
  exit 1
}

apt_install() {
  local as_root=()
  command -v apt-get >/dev/null || return 1
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || return 1
    sudo -n true 2>/dev/null || { [ -t 0 ] && sudo -v; } || return 1
    as_root=(sudo)
  fi
  echo "Installing $* with apt" >&2
  if [ -z "${apt_is_updated:-}" ]; then
    "${as_root[@]}" apt-get update -qq || true # one bad source must not stop the install
    apt_is_updated=1
  fi
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "$@" >/dev/null
}

conda_install() {
  local tool verb=create
  tool=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  if [ -d "$toolchain/conda-meta" ]; then verb=install; else rm -rf "$toolchain"; fi
  echo "Installing $* from conda-forge into ${toolchain#"$PWD"/}" >&2
  "$tool" "$verb" -q -y -p "$toolchain" --override-channels -c conda-forge "$@" >/dev/null
}

# Sets $python to one that is new enough and can make a virtual environment.
find_python() {
  hash -r
  for python in python3 python3.{14,13,12,11}; do
    "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && return
  done
  return 1
}

# Ubuntu 22.04's default is gfortran 11, and its 12 has another name.
find_gfortran() {
  local candidate version
  hash -r
  for candidate in "${ACCFORT_FC:-gfortran}" gfortran-{16,15,14,13,12}; do
    version=$("$candidate" -dumpversion 2>/dev/null) || version=0
    if [ "${version%%.*}" -ge 12 ]; then
      ACCFORT_FC=$(command -v "$candidate")
      export ACCFORT_FC
      return
    fi
    [ -z "${ACCFORT_FC:-}" ] || fail "ACCFORT_FC is '$ACCFORT_FC', not gfortran 12 or later"
  done
  return 1
}

# need PROGRAM APT_PACKAGES CONDA_PACKAGES
need() {
  # shellcheck disable=SC2086
  command -v "$1" >/dev/null || apt_install $2 || conda_install $3 ||
    fail "the tests need $1, which was not found; $advice"
}

# Conda's gfortran links against a C library of its own, so the system's g++ and MPI do not fit it.
need_beside_gfortran() {
  [ "$ACCFORT_FC" = "$toolchain/bin/gfortran" ] || { need "$@"; return; }
  [ -x "$toolchain/bin/$1" ] || conda_install "$3" ||
    fail "the tests need $1 from conda-forge, which could not be installed; $advice"
}

# Conda's Flang brings a linker, which must not hide gfortran's. So it lies apart, and last on PATH.
need_flang() {
  export PATH="$PATH:$venv/flang/bin"
  toolchain=$venv/flang need flang-22 "flang-22 libomp-22-dev" flang=22  # the benchmark uses OpenMP
}

# Conda's builds of these two lie apart as well.
need_aarch64() {
  export PATH="$PATH:$venv/aarch64/bin"
  command -v aarch64-conda-linux-gnu-gfortran >/dev/null ||
    toolchain=$venv/aarch64 need aarch64-linux-gnu-gfortran \
      "gfortran-aarch64-linux-gnu libc6-dev-arm64-cross" gfortran_impl_linux-aarch64
  command -v qemu-execve-aarch64 >/dev/null ||
    toolchain=$venv/aarch64 need qemu-aarch64 qemu-user qemu-execve-aarch64
}

set_up() {
  local wanted=".${1:+[$1]}" stamp="$venv/installed-${1:-base}"
  local advice="install it, or run this with sudo rights, or with micromamba or conda on PATH"
  export PATH="$toolchain/bin:$PATH"

  if ! "$venv/bin/python" -c 'import pip' 2>/dev/null; then
    find_python ||
      { apt_install python3 python3-venv && find_python; } ||
      { conda_install python=3.11 && find_python; } ||
      { apt_install python3.11 python3.11-venv && find_python; } ||
      fail "Python 3.11 or later, with venv, was not found; $advice"
    "$python" -m venv --clear "$venv"
  fi

  find_gfortran ||
    { apt_install gfortran libc6-dev && find_gfortran; } ||
    { apt_install gfortran-12 gcc libc6-dev && find_gfortran; } ||
    { conda_install gfortran && find_gfortran; } ||
    fail "gfortran 12 or later was not found; $advice"

  if [ "${1:-}" = test ]; then
    need make make make
    need_beside_gfortran g++ g++ gxx
    need gdb gdb gdb
    need_flang
    need_aarch64
    need_beside_gfortran mpif90 "openmpi-bin libopenmpi-dev" openmpi
  fi

  if ! cmp -s pyproject.toml "$stamp"; then
    echo "Installing accfort into .venv" >&2
    "$venv/bin/python" -m pip install -q --disable-pip-version-check -e "$wanted"
    cp pyproject.toml "$stamp"
  fi
  # Under PYTHONDONTWRITEBYTECODE, each run of accfort would otherwise compile its own source.
  "$venv/bin/python" -m compileall -q src
  export PATH="$venv/bin:$PATH"
}
