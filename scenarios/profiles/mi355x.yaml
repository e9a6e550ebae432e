# Fitted by fabricsim calibrate to logs from github.com/oracle-quickstart/oci-gpu-quickstarts at
# 6a0abdc, which have only 8 and 16 GiB. They show rates, and no latency.
name: "MI355X with 400G NICs, fitted on large runs of 1 and 2 nodes"
version: 1

links:
  scale_up:
    efficiency: 0.7594
  network:
    efficiency: 0.9245

algorithms:
  alltoall:
    efficiency:
      scale_up: 0.8848
      network: 1

# The settings under which NCCL's own choices of algorithm best explain the logs.
library:
  tuning: hopper
  before_2_23: false
  amd_cpu: false
  ll128_on_network: true
  nvls: false
  tree_rating: 1
  plugin_latency: 0us

measured_tiers: [host, leaf_spine, scale_up]

# The rest is for reading. The data could not determine these parameters, so they keep
# their defaults, or the scenario's values.
undetermined:
  links.scale_up.latency: 0.5us
  links.scale_up.per_message: 0us
  links.network.latency: 0.5us
  links.network.per_message: 0us
  protocols.ll.launch: 6.6us
  protocols.ll.scale_up.latency: 0us
  protocols.ll.scale_up.efficiency: 0.5
  protocols.ll.scale_up.channel_rate: 5GB/s
  protocols.ll.network.latency: 1.7us
  protocols.ll.network.efficiency: 0.5
  protocols.ll.network.channel_rate: 2GB/s
  protocols.ll128.launch: 14us
  protocols.ll128.scale_up.latency: 0.9us
  protocols.ll128.scale_up.efficiency: 0.92
  protocols.ll128.scale_up.channel_rate: 15GB/s
  protocols.ll128.network.latency: 5us
  protocols.ll128.network.efficiency: 0.92
  protocols.ll128.network.channel_rate: 15GB/s
  protocols.simple.launch: 8.4us
  protocols.simple.scale_up.latency: 2.4us
  protocols.simple.scale_up.efficiency: 1
  protocols.simple.scale_up.channel_rate: 25GB/s
  protocols.simple.network.latency: 13us
  protocols.simple.network.efficiency: 1
  protocols.simple.network.channel_rate: 25GB/s
  algorithms.ring.channels_per_nic: 4
  algorithms.ring.per_post: 0.7us
  algorithms.ring.simple_posts: 2
  algorithms.tree.efficiency.scale_up: 0.92
  algorithms.tree.efficiency.network: 0.92
  algorithms.nvls.launch: 25us
  algorithms.nvls.efficiency.scale_up: 0.74
  algorithms.nvls.efficiency.network: 0.92
  algorithms.pat.per_rank: 2.8us
  algorithms.pat.efficiency: 0.75
  algorithms.alltoall.per_peer.scale_up: 0.3us
  algorithms.alltoall.per_peer.network: 1us
  algorithms.alltoall.per_inline_send: 0us
  algorithms.alltoall.largest_inline_send: 0B
  algorithms.sendrecv.efficiency.scale_up: 1
  algorithms.sendrecv.efficiency.network: 1
  algorithms.sendrecv.latency: 13us
  algorithms.sendrecv.channels_per_nic: 2
  algorithms.sendrecv.channel_rate: 25GB/s

residuals: {points: 8, median_error: 0.1%, worst_error: 0.2%}
sources:
  - {file: 'n1-all_reduce.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 8,
     smallest: 8589934592, largest: 17179869184,
     points: 2, median_error: 0.1%, worst_error: 0.1%, fingerprint: '07c6a73f3f8024ac'}
  - {file: 'n1-alltoall.log', tool: nccl-tests, measures: alltoall, nodes: 1, gpus_per_node: 8,
     smallest: 8589934592, largest: 17179869184,
     points: 2, median_error: 0.0%, worst_error: 0.1%, fingerprint: '05187483e275bc27'}
  - {file: 'n2-all_reduce.log', tool: nccl-tests, measures: allreduce, nodes: 2, gpus_per_node: 8,
     smallest: 8589934592, largest: 17179869184,
     points: 2, median_error: 0.2%, worst_error: 0.2%, fingerprint: '99edb62f42223211'}
  - {file: 'n2-alltoall.log', tool: nccl-tests, measures: alltoall, nodes: 2, gpus_per_node: 8,
     smallest: 8589934592, largest: 17179869184,
     points: 2, median_error: 0.1%, worst_error: 0.1%, fingerprint: '136b157f01f12cbe'}
