# Does decode need a priority over KV-cache transfers? Run it with --engine packet.
#
# Two prefill groups send their caches to four of eight decode GPUs, which then exchange tokens.
# The table gives the transfers' time; --report and --format json give that of dispatch.
name: Does decode need a priority over KV-cache transfers?

fabric:
  type: fat-tree
  gpus: 32
  radix: 16
  routing: adaptive
  link: {bandwidth: 400Gbps, latency: 1us}
  transport: roce

workload:
  ops:
    - &a {name: kv-cache-a, transfer: {from: 8-11, to: 0-3}, size: 16MiB}
    - &b {name: kv-cache-b, transfer: {from: 16-19, to: 0-3}, size: 16MiB}
    - &attention {name: attention, compute: 200us, members: 0-7}
    - &dispatch {name: dispatch, collective: alltoall, size: 256KiB, members: 0-7, after: attention}

variants:
  one-class: {}
  priority:
    workload.ops: [*a, *b, *attention, {<<: *dispatch, priority: 1}]
