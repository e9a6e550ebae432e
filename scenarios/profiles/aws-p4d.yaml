# Fitted by fabricsim calibrate to a p4de log from github.com/awslabs/awsome-distributed-ai at
# 95b939c, and to one node of eight A100s from github.com/microsoft/superbenchmark at 700d650. No
# run has more than two nodes.
name: "AWS p4de, fitted on all-reduce over 2 nodes"
version: 1

links:
  scale_up:
    latency: 1.012us
    efficiency: 0.7689
  network:
    latency: 30.91us
    efficiency: 0.9174

protocols:
  ll:
    scale_up:
      efficiency: 0.2756
      channel_rate: 11.45GB/s
  ll128:
    scale_up:
      latency: 1.213us
      efficiency: 0.6169
  simple:
    scale_up:
      channel_rate: 13.46GB/s

algorithms:
  ring:
    channels_per_nic: 1.048

# The settings under which NCCL's own choices of algorithm best explain the logs.
library:
  tuning: ampere
  before_2_23: false
  amd_cpu: false
  ll128_on_network: false
  nvls: false
  tree_rating: 1
  plugin_latency: 75us

measured_tiers: [host, scale_up]

# The rest is for reading. The data could not determine these parameters, so they keep
# their defaults, or the scenario's values.
undetermined:
  links.scale_up.per_message: 0us
  links.network.per_message: 0us
  protocols.ll.launch: 6.6us
  protocols.ll.scale_up.latency: 0us
  protocols.ll.network.latency: 1.7us
  protocols.ll.network.efficiency: 0.5
  protocols.ll.network.channel_rate: 2GB/s
  protocols.ll128.launch: 14us
  protocols.ll128.scale_up.channel_rate: 15GB/s
  protocols.ll128.network.latency: 5us
  protocols.ll128.network.efficiency: 0.92
  protocols.ll128.network.channel_rate: 15GB/s
  protocols.simple.launch: 8.4us
  protocols.simple.scale_up.latency: 2.4us
  protocols.simple.scale_up.efficiency: 1
  protocols.simple.network.latency: 13us
  protocols.simple.network.efficiency: 1
  protocols.simple.network.channel_rate: 25GB/s
  algorithms.ring.per_post: 0.7us
  algorithms.ring.simple_posts: 2
  algorithms.tree.efficiency.scale_up: 0.92
  algorithms.tree.efficiency.network: 0.92
  algorithms.nvls.launch: 25us
  algorithms.nvls.efficiency.scale_up: 0.74
  algorithms.nvls.efficiency.network: 0.92
  algorithms.pat.per_rank: 2.8us
  algorithms.pat.efficiency: 0.75
  algorithms.alltoall.efficiency.scale_up: 1
  algorithms.alltoall.efficiency.network: 1
  algorithms.alltoall.per_peer.scale_up: 0.3us
  algorithms.alltoall.per_peer.network: 1us
  algorithms.alltoall.per_inline_send: 0us
  algorithms.alltoall.largest_inline_send: 0B
  algorithms.sendrecv.efficiency.scale_up: 1
  algorithms.sendrecv.efficiency.network: 1
  algorithms.sendrecv.latency: 13us
  algorithms.sendrecv.channels_per_nic: 2
  algorithms.sendrecv.channel_rate: 25GB/s

residuals: {points: 61, median_error: 1.2%, worst_error: 32.2%}
sources:
  - {file: 'p4de-n2-all_reduce.log', tool: nccl-tests, measures: allreduce, nodes: 2, gpus_per_node: 8,
     smallest: 8, largest: 2147483648,
     points: 29, median_error: 1.0%, worst_error: 32.2%, fingerprint: '68e8a0b997ba76d5'}
  - {file: 'n1-g8-allreduce.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 8,
     smallest: 4, largest: 8589934592,
     points: 32, median_error: 1.4%, worst_error: 28.6%, fingerprint: 'fdcda67c8f92530a'}
