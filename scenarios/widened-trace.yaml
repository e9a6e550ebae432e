# How would a job that was profiled on 8 GPUs run on 512?
#
# The trace has the form that PyTorch's profiler writes, with made-up times: one rank of a
# data-parallel step, whose four all-reduces overlap its backward pass. Put your own in its place.
name: How would a job that was profiled on 8 GPUs run on 512?

node: {preset: dgx-h100}
fabric: {type: rail-optimized, nodes: 64}

workload:
  trace: {path: data/ddp-step.json}
  algorithm: auto

sweep:
  workload.trace.ranks: [8, 64, 512]

variants:
  100G: {node.nics.bandwidth: 100Gbps, fabric.link.bandwidth: 100Gbps}
  400G: {}
