#!/usr/bin/env bats
# Each shortcut that makes the programs fast gives the same bytes as the long way round.

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    simulate job --steps 400 --stacks --waits --fault dataloader --fault sync --fault communication >job.json
    pi-decode job.json >job.decoded
    pi-events job.decoded | pi-cycles >job.cycles
    pi-bubbles job.cycles >job.bubbles
}

JOB=$BATS_FILE_TMPDIR/job

# Events of one layout, whose values stay alike for a while and then change their width or sort.
restless_events() {
    awk 'BEGIN {
        srand(1)
        numbers = split("7|12|123456|-5|-77|0|007|2.5|12.25|3.125|1.0625|1e3|2E+1|null|true|12345678901234567", number, "|")
        names = split("mm|add|m1|m2|a\\\"b|\\u0031|\\u00e9|\303\251||aten::conv2d|ProfilerStep#1", name, "|")
        lists = split("[1, 2]|[3, 4]|[10, 2]|[]|[[1], [\"a1\"]]|{\"k\": 1}", list, "|")
        print "{\"traceEvents\": ["
        for (i = 0; i < 30000; i++) {
            for (slot = 1; slot <= 7; slot++)
                if (!i || rand() < 0.002 * slot) chosen[slot] = int(rand() * 1000)
            printf "%s{\"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %s, \"tid\": 1, \"ts\": %d%s, \"dur\": %s, ",
                (i ? (i % 997 ? ",\n " : " ,") : ""), (chosen[7] % 2 ? "kernel" : "cpu_op"), name[chosen[1] % names + 1],
                number[chosen[2] % numbers + 1], 1 + i * 7, substr(".1234", 1, chosen[6] % 5 ? chosen[6] % 5 + 1 : 0),
                number[chosen[3] % numbers + 1]
            printf "\"args\": {\"correlation\": %s, \"key%d\": %d, \"grid\": %s}}",
                number[chosen[4] % numbers + 1], i / 100 % 90, i, list[chosen[5] % lists + 1]
        }
        print "]}"
    }'
}

@test "a stencil reads what jsmn reads, however the values of a layout change" {
    restless_events >trace.json
    PI_DECODE=jsmn pi-decode trace.json >expected
    same "$(grep -c -E '^(kernel|op|range)' expected)" 30000
    pi-decode trace.json | cmp - expected
    PI_VECTORS=avx2 pi-decode trace.json | cmp - expected
    PI_VECTORS=portable pi-decode trace.json | cmp - expected
}

@test "a stencil takes the last of two values for one field" {
    awk 'BEGIN { print "["
        for (i = 1; i <= 50; i++)
            printf "%s{\"ph\": \"X\", \"cat\": \"kernel\", \"name\": \"k\", \"ts\": %d, \"dur\": 1, \"args\": {\"bytes\": %d, \"size\": %d}}\n",
                (i > 1 ? "," : ""), 100 + i, 10 ^ (i % 5), 700 + i
        print "]" }' >trace.json
    same "$(pi-decode trace.json | grep -o 'bytes=.*' | cut -d= -f2)" "$(seq 701 750)"
}

@test "guessed lists are read as jsmn reads them, however many and long they are" {
    awk 'BEGIN { srand(2); print "["
        for (long = "1"; length(long) < 5000;) long = long ", " long
        for (i = 0; i < 60000; i++) {
            size = i % 3 ? i % 7 : int(rand() * 1000000)
            printf "%s{\"ph\": \"X\", \"cat\": \"cpu_op\", \"name\": \"%s\", \"ts\": %d, \"dur\": 1, \"args\": {", (i ? "," : ""), (i % 5 ? "aten::mm" : "aten::conv2d"), 1 + i
            printf "\"Concrete Inputs\": [\"\", \"[%d, 2]\"], \"Input type\": [\"a\\t%s\"], ", size, substr("bcdef", 1, i % 4)
            printf "\"Input Dims\": [[64, 64, 64, 64, 64, 64, 64, 64], [%s]]}}\n", (i % 1000 ? size : long)
        }
        print "]" }' >trace.json
    PI_DECODE=jsmn pi-decode trace.json >expected
    same "$(grep -c 'shapes=.*types=a' expected)" 60000
    pi-decode --threads 1 trace.json | cmp - expected
    pi-decode --threads 3 trace.json | cmp - expected
}

# Lines that mostly come in one order, but now and then differ from the expected in one place. Many
# have a form of their own, so that the reader and the filters must forget some.
restless_lines() {
    awk -v OFS='\t' 'function odd(usual, others,   count, other) {
            if (rand() > 0.02) return usual
            count = split(others, other, "|")
            return other[int(rand() * count) + 1]
        }
        BEGIN {
            srand(3)
            for (long = "k"; length(long) < 200;) long = long long
            for (i = 1; i <= 40000; i++) {
                trace = odd("t1", "t2|t22")
                lane = odd("cpu1.1", "cpu1.2|cpu1.12")
                corr = "corr=" odd(i, "-" i "|x" i "|1234567890123" (100000 + i))
                print "op", trace, 1000 * i, odd(900, "0|901"), lane, odd("-", "A"), "op" odd(i % 9, "x|-"), "shapes=[" (i % 2 ? i : 7) "]"
                print "api", trace, 1000 * i + 1, 500, lane, "-", odd("cudaLaunchKernel", "cudaLaunchKernal"), corr
                print odd("kernel", "set|copy"), trace, 1000 * i + 600, 300, odd("gpu0.7", "gpu0.8|gpu1.7"), odd("-", "B.1|B.22/C.1"),
                    odd(long, "j" long "|" long "j"), corr, "grid=" (i % 2 ? i : 7) odd("", "\tignored=mine")
                print "counter", trace, 1000 * i, odd("-", "5"), "gpu0", "-", "[memory]", "bytes=" odd(i, "-" i "|"), "allocated=" odd(2 * i, "1.5")
            }
        }'
}

@test "a guessed form never changes a line" {
    restless_lines >lines
    for vectors in best avx2 portable; do
        PI_VECTORS=$vectors pi-events lines | grep -v -E '^(meta|note)' | sed -E 's/\t(seq|lost)=.*//' | sort | cmp - <(sort lines)
    done
}

@test "a ledger gives back each line, in memory or spilled, however its numbers jump" {
    restless_lines | pi-events >stream
    for big in 0 999999999999999 1 3999999999999999999 256 65535; do
        printf 'kernel\tt1\t%s\t7\tgpu3.1\t-\tk\tlaunch_dur=%s\tseq=1\tcorr=-%s\n' "${big:0:12}" "${big:0:9}" "${big/#0/5}"
    done >>stream
    work() { grep -E '^(kernel|set|copy)' | grep -v ignored= | cut -f1-5,7-; }
    work <stream >expected
    pi-cycles stream | work | cmp - expected
    PI_SPOOL_BYTES=0 pi-cycles stream | work | cmp - expected
}

@test "counters keep their place among other held lines" {
    awk -v OFS='\t' 'BEGIN { for (i = 1; i <= 50; i++) {
        print "counter", "t", i, "-", (i % 3 ? "gpu0" : "cpu1.1"), (i % 7 ? "-" : "B.1"), "c", "bytes=" i
        if (i % 5 == 1) print "x-mine", "t", i, "-", "-", "-", "mine" } }' >lines
    pi-events lines | grep -v -E '^(meta|note)' | cmp - lines
}

@test "counters of any sort keep to the allowance of memory" {
    [[ ! ${PI_SANITIZED-} ]] || skip "sanitizers map more memory than any limit allows"
    # usage: holds COUNT NAME_LENGTH TAG ALLOWANCE_MB LIMIT_MB
    holds() {
        awk -v OFS='\t' -v count="$1" -v width="$2" -v tag="$3" 'BEGIN { while (length(name) < width) name = name "x"
            for (i = 1; i <= count; i++) {
                print "counter", "t", i, "-", "gpu0", "-", name i, tag "=" i
                print "x-mine", "t", i, "-", "-", "-", name } }' >lines
        (ulimit -d "$5"000 && PI_SPOOL_BYTES="$4"000000 pi-events lines) | grep -v -E '^(meta|note)' | cmp - lines
    }
    holds 200000 200 bytes 0 60
    holds 200000 200 value 0 60
    holds 8000 8000 bytes 0 60
    holds 300000 200 bytes 60 120
}

@test "what is remembered of forms does not grow with the number of traces" {
    [[ ! ${PI_SANITIZED-} ]] || skip "sanitizers map more memory than any limit allows"
    awk -v OFS='\t' 'BEGIN { for (trace = 0; trace < 1000; trace++) for (i = 1; i <= 10; i++) {
        print "op", "t" trace, 1000 * i, 900, "cpu1.1", "-", "op" i
        print "kernel", "t" trace, 1000 * i, 300, "gpu0.7", "-", "k" i } }' >lines
    (ulimit -d 60000 && pi-events lines | pi-cycles | pi-bubbles | pi-busy | pi-advise >stream)
    same "$(grep -c ^structure stream)" 1000
}

@test "pi-events replaces launch tags that a line came with" {
    printf 'api\tt\t0\t5\tcpu1.1\t-\tcudaLaunchKernel\tcorr=1\nkernel\tt\t9\t5\tgpu0.7\t-\tk\tlaunch=3\tcorr=1\tcorr=2\tthread=x\n' >lines
    same "$(pi-events lines | grep ^kernel | cut -f8- | tr '\t' ' ')" 'corr=1 corr=2 seq=1 launch=0 launch_dur=5 thread=cpu1.1'
}

@test "the long way of reading lines, which carriage returns force, gives the same results" {
    restless_lines | pi-events >stream
    for filter in pi-cycles pi-bubbles pi-busy pi-advise; do
        sed 's/$/\r/' stream | $filter >expected
        $filter stream | cmp - expected
        mv expected stream
    done
    has "$(pick stat name <stream)" peak
}

@test "a stencil notices damage where a digit should be" {
    sed -E '5000s/("pid": [0-9]*)[0-9]/\1:/; 9000s/("ts": [0-9])[0-9]/\1x/; 12000s/"dur"/"du7"/' "$JOB.json" >trace.json
    same "$(cmp -l "$JOB.json" trace.json | wc -l)" 3
    PI_DECODE=jsmn pi-decode --label t trace.json >expected 2>&1 || :
    run pi-decode --label t trace.json
    same "$(sort <<<"$output" | cksum)" "$(sort expected | cksum)"
}

@test "gzip is decoded to the same bytes on any number of threads" {
    gzip -1 <"$JOB.json" >job.json.gz
    for threads in 1 2 8; do
        pi-decode --threads $threads job.json.gz | sed 1d | cmp - <(sed 1d "$JOB.decoded")
    done
}

@test "lines that go from pipe to pipe arrive as they do from file to file" {
    # Results that are replaced, a long line, a carriage return and a blank line break up the runs.
    awk 'BEGIN { for (long = "x"; length(long) < 600000;) long = long long }
        NR % 9001 == 0 { print "stat\tjob\t-\t1\t-\t-\told" }
        NR == 30000 { print "x-mine\tjob\t-\t-\t-\t-\t" long }
        NR == 40000 { print "" }
        NR == 50000 { $0 = $0 "\r" } 1' "$JOB.bubbles" >rough
    pi-busy rough >expected
    lacks "$(pick stat name <expected)" old
    dd if=rough bs=1M status=none | pi-busy | cmp - expected
    dd if=rough bs=4099 status=none | pi-busy | pi-busy | cmp - <(pi-busy expected)
    iconv -t UTF-16 rough | pi-busy | cmp - expected
}

@test "pages that were lent to a pipe keep their text while later programs hold them" {
    awk -v OFS='\t' 'BEGIN { for (i = 1; i <= 600000; i++) print "x-mine", "t", i, "-", "-", "-", "line " i " of a long stream" }' >lines
    (($(wc -c <lines) > 20000000))
    pi-busy lines >expected
    # Each stage holds a megabyte of the first one's pages until the slow reader takes them.
    pi-busy lines | pi-busy | pi-busy | pi-busy | pi-busy | pi-busy | dd bs=512 status=none | cmp - expected
}

@test "output that an error cuts short ends with a whole line" {
    awk -v OFS='\t' 'BEGIN { for (i = 1; i <= 200000; i++) print "kernel", "t", i, 1, "gpu0.7", "-", "a_kernel", "seq=" i
        print "kernel", "t", "1.2e+11", 1, "gpu0.7", "-", "a_kernel" }' >lines
    { pi-fmt --format json lines 2>complaint || :; } | dd bs=256 status=none >out
    has "$(cat complaint)" lines:200001
    same "$(tail -c 3 out | tr '\n' N)" '}}N'
}

@test "one core and portable code give the same stream as all cores" {
    need taskset
    ((($(grep -c '^kernel' "$JOB.decoded")) > 20000)) # enough for pi-cycles to share its search
    profileinsight --format tsv "$JOB.json" >expected
    has "$(pick finding name <expected)" dataloader
    core=$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')
    PI_VECTORS=avx2 profileinsight --format tsv "$JOB.json" | cmp - expected
    PI_VECTORS=portable taskset -c "$core" profileinsight --format tsv "$JOB.json" | cmp - expected
}

@test "events that follow the window's record count in the tables and the advice" {
    results() { pi-busy "$@" | pi-advise | grep -E '^(stat|finding)'; }
    results "$JOB.bubbles" >expected
    awk 'NR % 2 && /^(kernel|api|comm|copy|wait)/ { late[++count] = $0; next } 1
        END { for (i = 1; i <= count; i++) print late[i] }' "$JOB.bubbles" | results | cmp - expected
}

@test "tags in another order give the same results" {
    awk -F'\t' '/^(kernel|comm|copy|set)/ {
        line = $1
        for (i = 2; i <= NF; i++) line = line "\t" $(i <= 7 ? i : NF + 8 - i)
        $0 = line } 1' "$JOB.cycles" >reversed
    has "$(grep -m1 'phase=' reversed)" $'phase=backward\t'
    results() { pi-cycles "$1" | pi-bubbles | pi-busy | pi-advise | grep -E '^(segment|total|group|stat|finding)'; }
    results reversed | cmp - <(results "$JOB.cycles")
}

@test "a long label is read as a short one is" {
    label=gpu-node-17.cluster.example.org_783658.1669783687390726123.pt.trace
    profileinsight --format tsv --label $label "$JOB.json" | sed "s/\t$label\t/\tjob\t/" |
        cmp - <(profileinsight --format tsv "$JOB.json")
}

@test "a build without vector instructions gives the same bytes" {
    [[ ${PI_OTHER_BUILD-} ]] || skip "make test-portable runs this"
    restless_events >restless.json
    for file in restless.json "$JOB.json" "$TRACES"/kineto/*.json.gz; do
        [[ -f $file ]] || continue
        profileinsight --format tsv "$file" >expected 2>/dev/null || (($? == 3))
        { "$PI_OTHER_BUILD/bin/profileinsight" --format tsv "$file" 2>/dev/null || (($? == 3)); } | cmp - expected
    done
}
