# What does a checkpoint do to a transfer that only passes by? Run it with --engine packet.
#
# Fourteen hosts write to host 0. The last flow, from 7 to 11, shares only a leaf's uplink with them.
# The table's time, and so its winner, is the checkpoint's; "last listed flow" is that flow's.
name: What does a checkpoint do to a transfer that only passes by?

fabric:
  type: fat-tree
  gpus: 32
  ports: [{down: 4, up: 1}, {down: 8}]
  link: {bandwidth: 400Gbps, latency: 1us}

workload:
  flows: data/checkpoint.csv

variants:
  roce-pfc: {fabric.transport: roce}
  roce-dcqcn: {fabric.transport: {type: roce, congestion_control: dcqcn}}
  roce-window: {fabric.transport: {type: roce, congestion_control: dcqcn, window: bdp}}
  infiniband: {fabric.transport: infiniband}
  uec: {fabric.transport: uec}
