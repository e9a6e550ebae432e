# A slow NIC, a slow NVLink or hash collisions?
#
# Each variant is a suspect. `validate` ranks them by how well they explain a cluster's logs:
#   fabricsim validate what-is-slow all_reduce.log alltoall.log
# docs/calibration.md shows how to try it without a cluster. `run` gives each fault's cost.
name: A slow NIC, a slow NVLink or hash collisions?

node: {preset: dgx-h100}
profile: dgx-h100

fabric:
  type: fat-tree
  nodes: 4
  radix: 16
  routing: spray

workload: {algorithm: auto}

sweep:
  workload.collective: [allreduce, alltoall]
  workload.size: {from: 1MiB, to: 4GiB, factor: 8}
  model.seed: [1, 2, 3, 4, 5]

variants:
  healthy: {}
  slow-nic: {failures: [{link: node1/nic0, bandwidth: 50%}]}
  slow-nvlink: {failures: [{link: node1/gpu0/scale_up, bandwidth: 50%}]}
  collisions: {fabric.routing: ecmp}
