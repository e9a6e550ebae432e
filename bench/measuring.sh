#!/usr/bin/env bash
# For a benchmark to source from the root: builds, and times commands against plain SimGrid.
# shellcheck disable=SC2034 # The benchmark exits with `missed`
tools/install-packages build bench
tools/build build fabricsim
tools/build build plain_ring

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
missed=0

# Runs a command, and sets cpu (seconds, children included) and memory (MiB, of the largest process).
measure() {
  /usr/bin/time -q -o "$scratch/usage" -f '%U %S %M' "$@" >"$scratch/out"
  read -r cpu memory < <(awk '{print $1 + $2, $3 / 1024}' "$scratch/usage")
}

# row NAME TARGET_Y TARGET_MIB: prints the last measurement. A target of 0 means none.
row() {
  awk -v name="$1" -v most_y="$2" -v most_mib="$3" -v cpu="$cpu" -v mib="$memory" -v y="$y" 'BEGIN {
      miss = cpu > most_y * y || (most_mib > 0 && mib > most_mib)
      printf "%-44s %7.2f Y %6.0f MiB  %s Y%s%s\n", name, cpu / y, mib, most_y,
        (most_mib > 0 ? ", " most_mib " MiB" : ""), (miss ? "  MISSED" : "")
      exit miss
    }' || missed=1
}

# take_y TITLE: measures Y, and prints the heads of the table.
take_y() {
  measure build/bin/plain_ring
  y=$cpu
  echo "Y = $y s of CPU: plain SimGrid, ring all-reduce of 1,024 ranks"
  printf '\n%-44s %9s %10s  %s\n' "$1" CPU Memory Target
}
