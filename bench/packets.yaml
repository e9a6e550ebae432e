# The all-to-all that bench/packets times: 1 MiB for each pair, or 1,032,192 packets.
name: Packet benchmark
fabric:
  type: fat-tree
  gpus: 64
  ports: [{down: 8, up: 8}, {down: 8}]
  link: {bandwidth: 400Gbps, latency: 1us}
  transport: uec
workload: {collective: alltoall, size: 64MiB}
model: {tolerance: 0}
