# Fitted by fabricsim calibrate to logs from github.com/awslabs/awsome-distributed-ai at 95b939c
# and github.com/KeitaW/p5-nccl-test-2024-07-19 at 1c78584, and to link rates from
# github.com/abcdabcd987/libfabric-efa-demo at 0a58c9b and github.com/stas00/ml-engineering at
# 744d01e. No run has more than two nodes.
name: "AWS p5, fitted on all-reduce over 1 and 2 nodes"
version: 1

links:
  scale_up:
    latency: 0.326us
    efficiency: 0.8367
  network:
    latency: 11.33us
    efficiency: 0.8522
    per_message: 1.261us

protocols:
  ll:
    scale_up:
      efficiency: 0.4154
      channel_rate: 14.65GB/s
    network:
      channel_rate: 0.6755GB/s
  ll128:
    scale_up:
      channel_rate: 22.64GB/s
  simple:
    network:
      efficiency: 0.7997

algorithms:
  ring:
    channels_per_nic: 4
    per_post: 2.197us
  nvls:
    launch: 26.21us
    efficiency:
      scale_up: 0.7227

# The settings under which NCCL's own choices of algorithm best explain the logs.
library:
  tuning: hopper
  before_2_23: false
  amd_cpu: false
  ll128_on_network: true
  nvls: true
  tree_rating: 1
  plugin_latency: 75us

measured_tiers: [host, scale_up]

# The rest is for reading. The data could not determine these parameters, so they keep
# their defaults, or the scenario's values.
undetermined:
  links.scale_up.per_message: 0us
  protocols.ll.launch: 6.6us
  protocols.ll.scale_up.latency: 0us
  protocols.ll.network.latency: 1.7us
  protocols.ll.network.efficiency: 0.5
  protocols.ll128.launch: 14us
  protocols.ll128.scale_up.latency: 0.9us
  protocols.ll128.scale_up.efficiency: 0.92
  protocols.ll128.network.latency: 5us
  protocols.ll128.network.efficiency: 0.92
  protocols.ll128.network.channel_rate: 15GB/s
  protocols.simple.launch: 8.4us
  protocols.simple.scale_up.latency: 2.4us
  protocols.simple.scale_up.efficiency: 1
  protocols.simple.scale_up.channel_rate: 25GB/s
  protocols.simple.network.latency: 13us
  protocols.simple.network.channel_rate: 25GB/s
  algorithms.ring.simple_posts: 2
  algorithms.tree.efficiency.scale_up: 0.92
  algorithms.tree.efficiency.network: 0.92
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

residuals: {points: 111, median_error: 2.3%, worst_error: 29.3%}
sources:
  - {file: 'p5-batch-all_reduce.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 8,
     smallest: 8, largest: 17179869184,
     points: 32, median_error: 3.1%, worst_error: 29.3%, fingerprint: 'c7673a7332cad4b5'}
  - {file: 'p5-n2-all_reduce-split-tags-info.log', tool: nccl-tests, measures: allreduce, nodes: 2, gpus_per_node: 8,
     smallest: 8, largest: 17179869184,
     points: 32, median_error: 3.6%, worst_error: 24.8%, fingerprint: 'b891757727806237'}
  - {file: 'fi_rma_bw-efa.txt', tool: fi_rma_bw, measures: bandwidth, nodes: 2, gpus_per_node: 1,
     smallest: 1, largest: 8388608,
     points: 46, median_error: 1.7%, worst_error: 11.2%, fingerprint: '7dc54247bbdf7b0f'}
  - {file: 'p2pBandwidthLatencyTest-h100.txt', tool: p2pBandwidthLatencyTest, measures: bandwidth, nodes: 1, gpus_per_node: 2,
     smallest: 268435456, largest: 268435456,
     points: 1, median_error: 0.1%, worst_error: 0.1%, fingerprint: '0b59066a04dfa20e'}
