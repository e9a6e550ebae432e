# Should 1,024 H100s on a rail-optimized fabric use Swing or Trivance in place of NCCL's own
# all-reduce? All three pay the library's costs, as fitted to public logs of H100 clusters. Swing and
# Trivance run as one would deploy them: between the nodes on every rail, with NVLink inside each.
name: NCCL, Swing or Trivance on 1,024 GPUs?
profile: dgx-h100

node: {preset: dgx-h100}

fabric:
  type: rail-optimized
  gpus: 1024
  radix: 64
  routing: spray
  link: {bandwidth: 400Gbps}

workload:
  collective: allreduce

variants:
  auto: {workload.algorithm: auto}
  swing: {workload.algorithm: hierarchical, workload.inter_node: swing}
  trivance: {workload.algorithm: hierarchical, workload.inter_node: trivance}
baseline: auto

sweep:
  workload.size: [4KiB, 1MiB, 64MiB, 8GiB]
