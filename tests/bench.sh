#!/usr/bin/env bash
# Times the pipeline beside gzip -dc, on real traces repeated to 500 MB. Figures are medians, and
# the ratios come from this one run.
# PARTS chooses among: pipeline decode small cycles growth scale ranks others.
# usage: [PARTS="..."] [ROUNDS=5] bench.sh BUILD
set -euo pipefail

build=$(cd "$1" && pwd)
PATH=$build/bin:$build/tools:$PATH
traces=$(dirname "$0")/../../shared/traces/kineto
work=$build/bench
sources=(ddp-unbucketed-v100 owlv2-h100)
[[ -d $traces ]] || { echo "bench.sh: needs the real traces in $traces" >&2; exit 1; }
mkdir -p "$work"

seconds() {
    local began=$EPOCHREALTIME
    "$@" >/dev/null
    awk -v began="$began" -v ended="$EPOCHREALTIME" 'BEGIN { printf "%.4f\n", ended - began }'
}

median() {
    sort -n | awk '{ all[NR] = $1 } END { print all[int((NR + 1) / 2)] }'
}

median_seconds() {
    for ((round = 0; round < ${ROUNDS:-5}; round++)); do seconds "$@"; done | median
}

divide() {
    awk -v a="$1" -v b="$2" 'BEGIN { printf "%.2f", a / b }'
}

family() {
    local child
    echo "$1"
    # shellcheck disable=SC2013 # a list of numbers
    for child in $(cat /proc/"$1"/task/*/children 2>/dev/null); do family "$child"; done
}

# The most memory, in MB, that the toolkit's processes under a command hold at one time.
peak_megabytes() {
    "$@" >/dev/null &
    local root=$! most=0 now
    while kill -0 $root 2>/dev/null; do
        now=$(family $root | sed 's|.*|/proc/&/status|' | xargs cat 2>/dev/null |
            awk '$1 == "Name:" { ours = $2 ~ /^pi-/ } ours && $1 == "VmRSS:" { sum += $2 } END { print int(sum / 1024) }') || :
        ((${now:-0} > most)) && most=$now
        sleep 0.05
    done
    wait $root
    echo "$most"
}

prepare() {
    for name in "${sources[@]}"; do
        [[ -f $work/$name.json.gz ]] && continue
        repeat --megabytes 500 "$traces/$name.json.gz" >"$work/$name.json"
        gzip -c "$work/$name.json" >"$work/partial" && mv "$work/partial" "$work/$name.json.gz"
    done
}

# The cores' clock ticks so far: in all, and those that a hypervisor gave to someone else.
ticks() {
    awk '$1 == "cpu" { print $2 + $3 + $4 + $5 + $6 + $7 + $8 + $9, $9 }' /proc/stat
}

percent_stolen_since() {
    echo "$1 $(ticks)" | awk '{ printf "%.0f", 100 * ($4 - $2) / ($3 - $1) }'
}

# The two commands take turns, so that a busy spell slows both. It slows the pipeline more.
pipeline() {
    for name in "${sources[@]}"; do
        before=$(ticks)
        for ((round = 0; round < ${ROUNDS:-5}; round++)); do
            echo "$(seconds gzip -dc "$work/$name.json.gz") $(seconds profileinsight "$work/$name.json.gz")"
        done >"$work/times"
        unzipping=$(cut -d' ' -f1 "$work/times" | median) ours=$(cut -d' ' -f2 "$work/times" | median)
        echo "$name, $(($(wc -c <"$work/$name.json") / 1000000)) MB: gzip -dc $unzipping s, profileinsight $ours s, ratio $(divide "$ours" "$unzipping");" \
            "$(percent_stolen_since "$before")% of the cores' time stolen"
    done
}

# Writing to a pipe takes larger buffers than writing to a file.
into_pipe() {
    "$@" | cat
}

decode() {
    for name in "${sources[@]}"; do
        gigabytes=$(divide "$(wc -c <"$work/$name.json")" 1e9)
        echo "$name, plain: pi-decode $(divide "$gigabytes" "$(median_seconds pi-decode "$work/$name.json")") GB/s" \
            "in $(peak_megabytes into_pipe pi-decode "$work/$name.json") MB"
    done
}

small() {
    gzip -dc "$traces/bert-small-h100.json.gz" >"$work/small.json"
    echo "1 MB: profileinsight $(ROUNDS=21 median_seconds profileinsight "$work/small.json") s"
}

cycles() {
    for pattern in one-kernel noise nested; do
        awk -v pattern=$pattern 'BEGIN {
            for (i = 0; i < 5000000; i++) {
                place = i % 1000
                name = pattern == "one-kernel" ? 0 : pattern == "noise" ? int(rand() * 1000) : place < 20 || place >= 980 ? 100 + place : place % 20
                printf "kernel\tt\t%.0f\t900\tgpu0.7\t-\tk%dx\tseq=%d\n", i * 1000, name, i + 1
            } }' >"$work/sequence"
        echo "5 million operations, $pattern: pi-cycles $(median_seconds pi-cycles "$work/sequence") s"
    done
    rm "$work/sequence"
}

# Prints the seconds of each stage alone, on a trace from grow.awk.
stage_seconds() {
    awk -v grows="$1" -v count="$2" -f "$(dirname "$0")/grow.awk" >"$work/grown"
    for stage in decode events cycles bubbles busy advise fmt; do
        echo "$stage $(ROUNDS=3 median_seconds "pi-$stage" "$work/grown")"
        "pi-$stage" "$work/grown" >"$work/partial" && mv "$work/partial" "$work/grown"
    done
}

# A stage that was quadratic would take 100 times as long.
growth() {
    for grows in syncs streams names depth; do
        stage_seconds $grows 20000 >"$work/times"
        echo "10 times the $grows, ratio:$(stage_seconds $grows 200000 | paste "$work/times" - | awk '{ printf " %s %.1f", $1, $4 / $2 }')"
    done
}

piped() {
    repeat --megabytes "$1" "$traces/${sources[0]}.json.gz" | profileinsight
}

scale() {
    one=$(ROUNDS=3 median_seconds piped 1000) ten=$(ROUNDS=1 median_seconds piped 10000)
    echo "piped in: 1 GB $one s, 10 GB $ten s, ratio $(divide "$ten" "$one"); 10 GB in $(peak_megabytes piped 10000) MB"
}

# Each rank has 14 steps of 728 operations, 145 of them collectives.
ranks() {
    for count in 64 256 1024; do
        folder=$work/ranks$count
        [[ -f $folder/done ]] || { mkdir -p "$folder" && simulate cluster --ranks $count --tensor 8 --layers 58 --steps 14 \
            --fault gpu --at 41 "$folder" >"$folder/done"; }
        reducing=$(seconds sh -c "pi-batch '$folder' >'$work/digests'")
        comparing=$(ROUNDS=3 median_seconds pi-ranks "$work/digests")
        echo "$count ranks: reducing $reducing s, comparing $comparing s in $(peak_megabytes pi-ranks "$work/digests") MB;" \
            "$(divide "$(awk "BEGIN { print ($reducing + $comparing) * 1000 }")" $count) ms a rank;" \
            "straggler $(pi-ranks "$work/digests" | awk -F'\t' '$1 == "straggler" { print $2 }')"
    done
    rm "$work/digests"
}

others() {
    file=$work/${sources[0]}.json
    unzipping=$(seconds gzip -dc "$file.gz")
    if command -v jq >/dev/null; then
        echo "jq, parsing only: ratio $(divide "$(seconds jq '.traceEvents | length' "$file")" "$unzipping")"
    fi
    if command -v python3 >/dev/null; then
        echo "Python's json.load: ratio $(divide "$(seconds python3 -c 'import json, sys; json.load(open(sys.argv[1]))' "$file")" "$unzipping")"
    fi
}

echo "$(nproc) cores of$(sed -n 's/^model name[^:]*://p' /proc/cpuinfo | sed -n 1p)"
prepare
for part in ${PARTS:-pipeline decode small cycles growth scale ranks others}; do
    "$part"
done
