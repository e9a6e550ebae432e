# On links alone, which all-reduce should 1,024 H100s on a rail-optimized fabric use at each size?
# A ring pays for 2,046 steps, Swing for 20 and Trivance for 14. But the ring sends the fewest
# bytes out of each node, and spreads them evenly over its eight NICs.
name: Ring, Swing or Trivance on 1,024 GPUs?

node: {preset: dgx-h100}

fabric:
  type: rail-optimized
  gpus: 1024
  radix: 64
  link: {bandwidth: 400Gbps, latency: 500ns}

workload:
  collective: allreduce

sweep:
  workload.size: [4KiB, 1MiB, 64MiB, 8GiB]
  workload.algorithm: [ring, swing, trivance]
