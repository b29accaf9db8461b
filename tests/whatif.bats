#!/usr/bin/env bats
# shellcheck disable=SC2154 # bats sets $stderr

load helpers

# Holds a predicted change of the window against that of simulating the job again.
# usage: predicts "JOB" "PI-WHATIF OPTIONS" "CHANGED JOB"
# shellcheck disable=SC2086 # each argument is a list of words
predicts() {
    local before
    before=$(true_window $1)
    near $(($(simulate job --stacks $1 | pi-decode | pi-events | pi-whatif $2 | pi-bubbles | total window) - before)) $(($(true_window $3) - before)) 10
}

@test "a replay with no change gives the recorded times" {
    for fault in sync pageable communication launch-bound graph allocator kernels-lost; do
        simulate job --steps 12 --stacks --fault $fault | pi-decode | pi-events >events
        pi-whatif events | grep -v by=pi-whatif | cmp - events
        pi-whatif --scale kernel=1 --scale host=1 events | grep -v by=pi-whatif | cmp - events
    done
}

@test "scaled kernels, collectives and ranges match a simulation of the same" {
    predicts "" "--scale kernel=0.5" "--kernels 50%"
    predicts "--steps 30" "--scale kernel=2" "--steps 30 --kernels 200%"
    predicts "--fault communication" "--scale comm=0" "--fault communication --comm 0%"
    predicts "--fault dataloader" "--scale range:DataLoader=0" ""
    predicts "--fault sync" "--no-sync aten::item" ""
}

@test "changes that move the bottleneck are predicted too" {
    predicts "" "--scale kernel=0.1" "--kernels 10%"
    predicts "--fault dataloader" "--scale range:DataLoader=0.2" "--fault dataloader --loader 20%"
    predicts "--fault dataloader --fault sync" "--scale kernel=0.3 --scale range:DataLoader=0.5" \
        "--fault dataloader --fault sync --kernels 30% --loader 50%"
    predicts "--fault dataloader" "--scale kernel=3" "--fault dataloader --kernels 300%"
}

@test "faster kernels gain nothing while the host is the bottleneck" {
    after=$(simulate job --stacks --fault python | pi-decode | pi-events | pi-whatif --scale kernel=0.5 | pi-bubbles | total window)
    near "$after" "$(true_window --fault python)" 0.1
}

@test "changes compose, and stale results are removed" {
    job >final
    twice=$(pi-whatif --scale kernel=0.9 final | pi-whatif --scale kernel=0.8 | tee out | pi-bubbles | total window)
    near "$twice" "$(true_window --kernels 72%)" 0.5
    same "$(grep -c '^\(rep\|total\|stat\|group\)' out)" 0
    has "$(pi-fmt out)" "predicted, not recorded"
}

@test "the critical path tiles the window, and leaves out what is hidden" {
    simulate job --fault communication --fault bystander --steps 2 | pi-decode | pi-events | pi-whatif --critical >out
    same "$(pick path dur <out | sum)" "$(pi-bubbles out | total window)"
    simulate job --fault communication | pi-decode | pi-events | pi-whatif --critical >out
    near "$(pick path name,dur <out | sed -n 's/^communication //p' | sum)" 48000000 1
    has "$(pi-fmt out)" "The critical path"
    simulate job --fault python | pi-decode | pi-events | pi-whatif --critical >out
    same "$(pick kernel critical <out | sort -u)" -
}

@test "a change that matches nothing is an error" {
    simulate job --steps 2 | pi-decode | pi-events >events
    for option in "--scale kernel:absent=0" "--scale range:absent=0" "--no-sync absent"; do
        # shellcheck disable=SC2086
        run -1 --separate-stderr pi-whatif $option events
        has "$stderr" "matches nothing"
    done
}

@test "an operation that is launched long after its turn holds up no earlier launch" {
    awk 'BEGIN { print "kernel 1 1 gpu0.8 early seq=1 corr=3001 launch=30010000 launch_dur=5000 thread=cpu1.1"
        for (i = 1; i <= 3000; i++)
            print "kernel", 10 * i + 8, 1, "gpu0.7 k seq=" i + 1, "corr=" i, "launch=" i * 10000, "launch_dur=5000 thread=cpu1.1" }' | stream >events
    MALLOC_PERTURB_=128 pi-whatif --scale kernel=1 events | pick kernel seq,start,dur | cmp - <(pick kernel seq,start,dur <events)
}
