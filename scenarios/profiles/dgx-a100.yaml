# Fitted by fabricsim calibrate to logs from github.com/microsoft/superbenchmark at 700d650.
name: "Eight A100s, fitted inside one node"
version: 1

links:
  scale_up:
    latency: 0.044us
    efficiency: 0.7711

protocols:
  ll:
    launch: 34.03us
    scale_up:
      efficiency: 0.4836
      channel_rate: 23.74GB/s
  ll128:
    launch: 74.7us
    scale_up:
      efficiency: 0.8407
  simple:
    launch: 30.66us
    scale_up:
      latency: 3.595us

algorithms:
  alltoall:
    efficiency:
      scale_up: 0.9532
    per_peer:
      scale_up: 7.575us

# The settings under which NCCL's own choices of algorithm best explain the logs.
library:
  tuning: ampere
  before_2_23: false
  amd_cpu: false
  ll128_on_network: true
  nvls: false
  tree_rating: 1
  plugin_latency: 0us

measured_tiers: [scale_up]

# The rest is for reading. The data could not determine these parameters, so they keep
# their defaults, or the scenario's values.
undetermined:
  links.scale_up.per_message: 0us
  links.network.latency: 0.5us
  links.network.efficiency: 1
  links.network.per_message: 0us
  protocols.ll.scale_up.latency: 0us
  protocols.ll.network.latency: 1.7us
  protocols.ll.network.efficiency: 0.5
  protocols.ll.network.channel_rate: 2GB/s
  protocols.ll128.scale_up.latency: 0.9us
  protocols.ll128.scale_up.channel_rate: 15GB/s
  protocols.ll128.network.latency: 5us
  protocols.ll128.network.efficiency: 0.92
  protocols.ll128.network.channel_rate: 15GB/s
  protocols.simple.scale_up.efficiency: 1
  protocols.simple.scale_up.channel_rate: 25GB/s
  protocols.simple.network.latency: 13us
  protocols.simple.network.efficiency: 1
  protocols.simple.network.channel_rate: 25GB/s
  algorithms.ring.channels_per_nic: 2
  algorithms.ring.per_post: 0.7us
  algorithms.ring.simple_posts: 2
  algorithms.tree.efficiency.scale_up: 0.92
  algorithms.tree.efficiency.network: 0.92
  algorithms.nvls.launch: 25us
  algorithms.nvls.efficiency.scale_up: 0.74
  algorithms.nvls.efficiency.network: 0.92
  algorithms.pat.per_rank: 2.8us
  algorithms.pat.efficiency: 0.75
  algorithms.alltoall.efficiency.network: 1
  algorithms.alltoall.per_peer.network: 1us
  algorithms.alltoall.per_inline_send: 0us
  algorithms.alltoall.largest_inline_send: 0B
  algorithms.sendrecv.efficiency.scale_up: 1
  algorithms.sendrecv.efficiency.network: 1
  algorithms.sendrecv.latency: 13us
  algorithms.sendrecv.channels_per_nic: 2
  algorithms.sendrecv.channel_rate: 25GB/s

residuals: {points: 183, median_error: 2.2%, worst_error: 151.7%}
sources:
  - {file: 'n1-g8-allgather.log', tool: nccl-tests, measures: allgather, nodes: 1, gpus_per_node: 8,
     smallest: 32, largest: 8589934592,
     points: 29, median_error: 3.8%, worst_error: 41.7%, fingerprint: 'ceff85f6c2bdd490'}
  - {file: 'n1-g8-allreduce.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 8,
     smallest: 4, largest: 8589934592,
     points: 32, median_error: 1.7%, worst_error: 30.9%, fingerprint: 'fdcda67c8f92530a'}
  - {file: 'n1-g8-alltoall.log', tool: nccl-tests, measures: alltoall, nodes: 1, gpus_per_node: 8,
     smallest: 32, largest: 8589934592,
     points: 29, median_error: 1.3%, worst_error: 36.3%, fingerprint: 'c180b357e3fd6043'}
  - {file: 'n1-g8-broadcast.log', tool: nccl-tests, measures: broadcast, nodes: 1, gpus_per_node: 8,
     smallest: 4, largest: 8589934592,
     points: 32, median_error: 5.6%, worst_error: 142.2%, fingerprint: '37e3b81acfc9c59b'}
  - {file: 'n1-g8-reduce.log', tool: nccl-tests, measures: reduce, nodes: 1, gpus_per_node: 8,
     smallest: 4, largest: 8589934592,
     points: 32, median_error: 2.7%, worst_error: 151.7%, fingerprint: '4fb0e392fe88372b'}
  - {file: 'n1-g8-reducescatter.log', tool: nccl-tests, measures: reducescatter, nodes: 1, gpus_per_node: 8,
     smallest: 32, largest: 8589934592,
     points: 29, median_error: 2.5%, worst_error: 40.8%, fingerprint: 'a31b806ef9f57399'}
