# Writes a trace of `count` launches in which one thing grows with the count.
# usage: awk -v grows=syncs|streams|names|depth -v count=N -f grow.awk
function event(category, name, pid, tid, start, dur, args) {
    printf "%s{\"ph\": \"X\", \"cat\": \"%s\", \"name\": \"%s\", \"pid\": %d, \"tid\": %d, \"ts\": %d, \"dur\": %d, \"args\": {%s}}\n",
        (events++ ? "," : ""), category, name, pid, tid, start, dur, args
}

function call(name, start, dur) {
    event("cuda_runtime", name, 9, 9, start, dur, "\"correlation\": " ++corr)
}

function on_gpu(category, name, stream, start, dur, args) {
    event(category, name, 0, stream, start, dur, "\"correlation\": " corr args)
}

BEGIN {
    print "["
    for (i = 1; i <= count; i++) {
        now = 500 * i
        stream = grows == "streams" ? i : 7
        name = grows == "names" ? i "x" : i % 5 "x"
        event("python_function", "model.py(1): f" name, 9, 9, now, grows == "depth" ? 501 * (count - i) + 490 : 490, "")
        event("cpu_op", "aten::" name, 9, 9, now + 1, grows == "depth" ? 501 * (count - i) + 80 : 80, "")
        if (grows == "streams" && i > 1) {
            call("cudaStreamWaitEvent", now + 2, 2)
            on_gpu("cuda_sync", "Stream Wait Event", stream, now + 3, 1, ", \"wait_on_stream\": " (stream - 1))
        }
        call("cudaLaunchKernel", now + 5, 5)
        on_gpu("kernel", "k" name, stream, now + 15, 50, "")
        if (grows == "syncs") {
            call("cudaStreamSynchronize", now + 12, 58)
            on_gpu("cuda_sync", "Stream Sync", stream, now + 13, 56, "")
        }
    }
    print "]"
}
