# InfiniBand, RoCE or Ultra Ethernet for an MoE layer? Run it with --engine packet.
#
# With even experts the transport and its routing matter. With popular ones, a single NIC is the limit.
name: InfiniBand, RoCE or Ultra Ethernet for an MoE layer?

node: {preset: dgx-h100}

fabric:
  type: fat-tree
  nodes: 8
  radix: 16
  link: {bandwidth: 400Gbps, latency: 1us}

workload:
  collective: moe
  moe: {experts: 256, top_k: 8, tokens: 256, hidden: 7168, dispatch_bytes: 1, combine_bytes: 2}

variants:
  roce-pfc: {fabric.transport: roce, fabric.routing: ecmp}
  roce-dcqcn: {fabric.transport: {type: roce, congestion_control: dcqcn}, fabric.routing: ecmp}
  infiniband: {fabric.transport: infiniband, fabric.routing: adaptive}
  uec: {fabric.transport: uec, fabric.routing: spray}
baseline: roce-pfc

sweep:
  workload.moe.skew: [0, 0.5]
