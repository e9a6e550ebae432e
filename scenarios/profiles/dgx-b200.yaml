# Fitted by fabricsim calibrate to logs from github.com/mit-orcd/orcd-benchmarks at bca7147, without
# their broadcasts and reduces.
name: "B200 with 400G NICs, fitted on 1 and 2 nodes"
version: 1

links:
  scale_up:
    latency: 2.149us
    efficiency: 0.7312
  network:
    efficiency: 0.9677

protocols:
  ll128:
    scale_up:
      channel_rate: 8.708GB/s
  simple:
    scale_up:
      latency: 6.857us
      channel_rate: 21.48GB/s
    network:
      latency: 314.4us

algorithms:
  ring:
    channels_per_nic: 4
    per_post: 5.116us
  nvls:
    launch: 26.32us
    efficiency:
      scale_up: 0.7093
      network: 0.3623
  alltoall:
    efficiency:
      scale_up: 0.9662
      network: 0.5944
    per_peer:
      scale_up: 5.914us
      network: 47.41us
  sendrecv:
    efficiency:
      scale_up: 0.9899
      network: 1
    latency: 17.84us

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
  protocols.simple.launch: 8.4us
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

residuals: {points: 80, median_error: 3.5%, worst_error: 82.7%}
sources:
  - {file: 'n1-g8-10coll.log', tool: nccl-tests, measures: sendrecv, nodes: 1, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 0.9%, worst_error: 3.8%, fingerprint: '2c0316173e48f3af'}
  - {file: 'n1-g8-10coll.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 7.0%, worst_error: 82.7%, fingerprint: 'dd93ac1a31219293'}
  - {file: 'n1-g8-10coll.log', tool: nccl-tests, measures: allgather, nodes: 1, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 3.8%, worst_error: 44.8%, fingerprint: 'df7fd3df0ce5a788'}
  - {file: 'n1-g8-10coll.log', tool: nccl-tests, measures: reducescatter, nodes: 1, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 2.6%, worst_error: 55.8%, fingerprint: '685ccdf8a28eca29'}
  - {file: 'n1-g8-10coll.log', tool: nccl-tests, measures: alltoall, nodes: 1, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 6.5%, worst_error: 19.2%, fingerprint: '19a642b61a23752e'}
  - {file: 'n2-g8-10coll.log', tool: nccl-tests, measures: sendrecv, nodes: 2, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 1.2%, worst_error: 11.8%, fingerprint: '510d1f957c093582'}
  - {file: 'n2-g8-10coll.log', tool: nccl-tests, measures: allreduce, nodes: 2, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 8.9%, worst_error: 20.8%, fingerprint: '847bdfbc71ded612'}
  - {file: 'n2-g8-10coll.log', tool: nccl-tests, measures: allgather, nodes: 2, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 2.9%, worst_error: 24.7%, fingerprint: 'c4b2fd3dc493e041'}
  - {file: 'n2-g8-10coll.log', tool: nccl-tests, measures: reducescatter, nodes: 2, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 3.7%, worst_error: 22.7%, fingerprint: 'd8517f486dcd720a'}
  - {file: 'n2-g8-10coll.log', tool: nccl-tests, measures: alltoall, nodes: 2, gpus_per_node: 8,
     smallest: 1048576, largest: 17179869184,
     points: 8, median_error: 10.9%, worst_error: 45.3%, fingerprint: '00d42490ee00e40f'}
