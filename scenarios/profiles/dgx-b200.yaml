# Fitted by fabricsim calibrate to logs from github.com/mit-orcd/orcd-benchmarks at bca7147, without
# their broadcasts and reduces.
name: "B200 with 400G NICs, fitted on 1 and 2 nodes"
version: 1

links:
  scale_up:
    latency: 2.154us
    efficiency: 0.7302
  network:
    efficiency: 0.9692

protocols:
  ll128:
    scale_up:
      channel_rate: 8.711GB/s
  simple:
    launch: 10.12us
    scale_up:
      latency: 6.349us
      channel_rate: 21.57GB/s
    network:
      latency: 319.9us

algorithms:
  ring:
    channels_per_nic: 4
    per_post: 5.157us
  nvls:
    launch: 25.19us
    efficiency:
      scale_up: 0.7269
      network: 0.3633
  alltoall:
    efficiency:
      scale_up: 0.9854
      network: 0.6038
    per_peer:
      scale_up: 5.777us
      network: 47.1us
  sendrecv:
    efficiency:
      scale_up: 0.9917
      network: 1
    latency: 17.04us

# The settings under which NCCL's own choices of algorithm best explain the logs.
library:
  tuning: blackwell
  before_2_23: false
  amd_cpu: false
  ll128_on_network: true
  nvls: true
  tree_rating: 1
  plugin_latency: 0us

measured_tiers: [host, leaf_spine, scale_up]
warnings:
  - {code: slow-link, message: 'two nodes were several times slower than their links in all-reduce and below 1 GiB; between nodes yours may be faster, and rivals to auto gain more than they should'}

# The rest is for reading. The data could not determine these parameters, so they keep
# their defaults, or the scenario's values.
undetermined:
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
  protocols.ll128.network.latency: 5us
  protocols.ll128.network.efficiency: 0.92
  protocols.ll128.network.channel_rate: 15GB/s
  protocols.simple.scale_up.efficiency: 1
  protocols.simple.network.efficiency: 1
  protocols.simple.network.channel_rate: 25GB/s
  algorithms.ring.simple_posts: 2
  algorithms.tree.efficiency.scale_up: 0.92
  algorithms.tree.efficiency.network: 0.92
  algorithms.pat.per_rank: 2.8us
  algorithms.pat.efficiency: 0.75
  algorithms.alltoall.per_inline_send: 0us
  algorithms.alltoall.largest_inline_send: 0B
  algorithms.sendrecv.channels_per_nic: 2
  algorithms.sendrecv.channel_rate: 25GB/s

residuals: {points: 80, median_error: 2.6%, worst_error: 83.0%}
sources:
  - {file: 'n1-g8-10coll.log', tool: nccl-tests, measures: sendrecv, nodes: 1, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 0.6%, worst_error: 3.9%, fingerprint: '2c0316173e48f3af'}
  - {file: 'n1-g8-10coll.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 9.5%, worst_error: 83.0%, fingerprint: 'dd93ac1a31219293'}
  - {file: 'n1-g8-10coll.log', tool: nccl-tests, measures: allgather, nodes: 1, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 3.7%, worst_error: 44.9%, fingerprint: 'df7fd3df0ce5a788'}
  - {file: 'n1-g8-10coll.log', tool: nccl-tests, measures: reducescatter, nodes: 1, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 2.6%, worst_error: 55.9%, fingerprint: '685ccdf8a28eca29'}
  - {file: 'n1-g8-10coll.log', tool: nccl-tests, measures: alltoall, nodes: 1, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 7.3%, worst_error: 19.5%, fingerprint: '19a642b61a23752e'}
  - {file: 'n2-g8-10coll.log', tool: nccl-tests, measures: sendrecv, nodes: 2, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 0.9%, worst_error: 12.6%, fingerprint: '510d1f957c093582'}
  - {file: 'n2-g8-10coll.log', tool: nccl-tests, measures: allreduce, nodes: 2, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 8.9%, worst_error: 20.4%, fingerprint: '847bdfbc71ded612'}
  - {file: 'n2-g8-10coll.log', tool: nccl-tests, measures: allgather, nodes: 2, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 3.0%, worst_error: 25.6%, fingerprint: 'c4b2fd3dc493e041'}
  - {file: 'n2-g8-10coll.log', tool: nccl-tests, measures: reducescatter, nodes: 2, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 3.4%, worst_error: 23.6%, fingerprint: 'd8517f486dcd720a'}
  - {file: 'n2-g8-10coll.log', tool: nccl-tests, measures: alltoall, nodes: 2, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 12.3%, worst_error: 44.3%, fingerprint: '00d42490ee00e40f'}
