# Fitted by fabricsim calibrate to logs of two H100 clusters: github.com/xxrjun/nccl-tests-cluster
# at 455de4f, whose NICs are assumed to be 400G, and, for small sizes,
# github.com/mit-orcd/orcd-benchmarks at bca7147.
name: "H100 with 400G NICs, fitted on 1 to 10 nodes"
version: 1

links:
  scale_up:
    latency: 0.326us
    efficiency: 0.7994
  network:
    latency: 1.109us
    efficiency: 0.9696

protocols:
  ll:
    network:
      channel_rate: 2.852GB/s
  ll128:
    launch: 19.75us
    network:
      efficiency: 0.891
  simple:
    launch: 35.66us
    scale_up:
      channel_rate: 21.46GB/s

algorithms:
  ring:
    channels_per_nic: 5.48
    per_post: 0.597us
  nvls:
    efficiency:
      scale_up: 0.7666
  alltoall:
    efficiency:
      scale_up: 0.9588
      network: 0.9303
  sendrecv:
    efficiency:
      scale_up: 1
      network: 0.9059
    channel_rate: 25.07GB/s

# The settings under which NCCL's own choices of algorithm best explain the logs.
library:
  tuning: hopper
  before_2_23: false
  amd_cpu: false
  ll128_on_network: true
  nvls: true
  tree_rating: 1
  plugin_latency: 0us

measured_tiers: [host, leaf_spine, scale_up]

# The rest is for reading. The data could not determine these parameters, so they keep
# their defaults, or the scenario's values.
undetermined:
  links.scale_up.per_message: 0us
  links.network.per_message: 0us
  protocols.ll.launch: 6.6us
  protocols.ll.scale_up.latency: 0us
  protocols.ll.scale_up.efficiency: 0.5
  protocols.ll.scale_up.channel_rate: 5GB/s
  protocols.ll.network.latency: 1.7us
  protocols.ll.network.efficiency: 0.5
  protocols.ll128.scale_up.latency: 0.9us
  protocols.ll128.scale_up.efficiency: 0.92
  protocols.ll128.scale_up.channel_rate: 15GB/s
  protocols.ll128.network.latency: 5us
  protocols.ll128.network.channel_rate: 15GB/s
  protocols.simple.scale_up.latency: 2.4us
  protocols.simple.scale_up.efficiency: 1
  protocols.simple.network.latency: 13us
  protocols.simple.network.efficiency: 1
  protocols.simple.network.channel_rate: 25GB/s
  algorithms.ring.simple_posts: 2
  algorithms.tree.efficiency.scale_up: 0.92
  algorithms.tree.efficiency.network: 0.92
  algorithms.nvls.launch: 25us
  algorithms.nvls.efficiency.network: 0.92
  algorithms.pat.per_rank: 2.8us
  algorithms.pat.efficiency: 0.75
  algorithms.alltoall.per_peer.scale_up: 0.3us
  algorithms.alltoall.per_peer.network: 1us
  algorithms.alltoall.per_inline_send: 0us
  algorithms.alltoall.largest_inline_send: 0B
  algorithms.sendrecv.latency: 13us
  algorithms.sendrecv.channels_per_nic: 2

residuals: {points: 346, median_error: 1.8%, worst_error: 56.6%}
sources:
  - {file: 'n01-g4-5coll.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 4,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 1.9%, worst_error: 3.9%, fingerprint: 'e996ecc6cfe03dfd'}
  - {file: 'n01-g4-5coll.log', tool: nccl-tests, measures: allgather, nodes: 1, gpus_per_node: 4,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 6.7%, worst_error: 9.0%, fingerprint: 'bc512c4897559ea6'}
  - {file: 'n01-g4-5coll.log', tool: nccl-tests, measures: reducescatter, nodes: 1, gpus_per_node: 4,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 6.8%, worst_error: 11.3%, fingerprint: 'c102b15e889486e1'}
  - {file: 'n01-g4-5coll.log', tool: nccl-tests, measures: alltoall, nodes: 1, gpus_per_node: 4,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 3.1%, worst_error: 4.9%, fingerprint: '45bc2ca0887b3793'}
  - {file: 'n01-g4-5coll.log', tool: nccl-tests, measures: sendrecv, nodes: 1, gpus_per_node: 4,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 2.0%, worst_error: 8.3%, fingerprint: 'f9c71380fef41d50'}
  - {file: 'n01-g8-5coll-other-node.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 8,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 1.0%, worst_error: 16.4%, fingerprint: 'f046ce95d30cc7df'}
  - {file: 'n01-g8-5coll-other-node.log', tool: nccl-tests, measures: allgather, nodes: 1, gpus_per_node: 8,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 2.3%, worst_error: 5.0%, fingerprint: '6b2eeea2778e44b3'}
  - {file: 'n01-g8-5coll-other-node.log', tool: nccl-tests, measures: reducescatter, nodes: 1, gpus_per_node: 8,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 2.7%, worst_error: 8.2%, fingerprint: '4193fe80fa872100'}
  - {file: 'n01-g8-5coll-other-node.log', tool: nccl-tests, measures: alltoall, nodes: 1, gpus_per_node: 8,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 1.4%, worst_error: 6.4%, fingerprint: 'efd062fb649006a1'}
  - {file: 'n01-g8-5coll-other-node.log', tool: nccl-tests, measures: sendrecv, nodes: 1, gpus_per_node: 8,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 1.9%, worst_error: 8.3%, fingerprint: 'be3e15553b3192a5'}
  - {file: 'n01-g8-5coll.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 8,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 0.9%, worst_error: 16.8%, fingerprint: '0d963495e42d7f32'}
  - {file: 'n01-g8-5coll.log', tool: nccl-tests, measures: allgather, nodes: 1, gpus_per_node: 8,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 2.1%, worst_error: 4.5%, fingerprint: '555e8e44d1ba36d6'}
  - {file: 'n01-g8-5coll.log', tool: nccl-tests, measures: reducescatter, nodes: 1, gpus_per_node: 8,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 2.8%, worst_error: 7.6%, fingerprint: '5d6602d4d3023779'}
  - {file: 'n01-g8-5coll.log', tool: nccl-tests, measures: alltoall, nodes: 1, gpus_per_node: 8,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 1.7%, worst_error: 7.3%, fingerprint: 'ebad37aa74b7652a'}
  - {file: 'n01-g8-5coll.log', tool: nccl-tests, measures: sendrecv, nodes: 1, gpus_per_node: 8,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 1.9%, worst_error: 8.3%, fingerprint: 'abc0e1cf6cd8173c'}
  - {file: 'n02-g1-all_reduce-sendrecv.log', tool: nccl-tests, measures: allreduce, nodes: 2, gpus_per_node: 1,
     smallest: 33554432, largest: 536870912,
     points: 5, median_error: 6.5%, worst_error: 11.3%, fingerprint: 'ac15b0283190e1af'}
  - {file: 'n02-g1-all_reduce-sendrecv.log', tool: nccl-tests, measures: sendrecv, nodes: 2, gpus_per_node: 1,
     smallest: 33554432, largest: 536870912,
     points: 5, median_error: 0.4%, worst_error: 2.6%, fingerprint: '57edbaa03b7fdfcd'}
  - {file: 'n02-g1-alltoall-sendrecv.log', tool: nccl-tests, measures: alltoall, nodes: 2, gpus_per_node: 1,
     smallest: 4294967296, largest: 17179869184,
     points: 3, median_error: 13.8%, worst_error: 13.9%, fingerprint: 'e3ca0ead0720962b'}
  - {file: 'n02-g1-alltoall-sendrecv.log', tool: nccl-tests, measures: sendrecv, nodes: 2, gpus_per_node: 1,
     smallest: 4294967296, largest: 17179869184,
     points: 3, median_error: 0.3%, worst_error: 0.4%, fingerprint: 'ce67d8f5867bd7ed'}
  - {file: 'n02-g2-alltoall-sendrecv.log', tool: nccl-tests, measures: alltoall, nodes: 2, gpus_per_node: 2,
     smallest: 4294967296, largest: 17179869184,
     points: 3, median_error: 6.5%, worst_error: 6.7%, fingerprint: '209cd65fbb6a0624'}
  - {file: 'n02-g2-alltoall-sendrecv.log', tool: nccl-tests, measures: sendrecv, nodes: 2, gpus_per_node: 2,
     smallest: 4294967296, largest: 17179869184,
     points: 3, median_error: 0.0%, worst_error: 0.0%, fingerprint: 'fd929b24c3ee92c1'}
  - {file: 'n02-g4-alltoall-sendrecv.log', tool: nccl-tests, measures: alltoall, nodes: 2, gpus_per_node: 4,
     smallest: 4294967296, largest: 17179869184,
     points: 3, median_error: 5.0%, worst_error: 5.9%, fingerprint: 'b98608edb1b474b6'}
  - {file: 'n02-g4-alltoall-sendrecv.log', tool: nccl-tests, measures: sendrecv, nodes: 2, gpus_per_node: 4,
     smallest: 4294967296, largest: 17179869184,
     points: 3, median_error: 8.2%, worst_error: 8.4%, fingerprint: 'af4428e61836f2ad'}
  - {file: 'n02-g8-alltoall-sendrecv.log', tool: nccl-tests, measures: alltoall, nodes: 2, gpus_per_node: 8,
     smallest: 4294967296, largest: 17179869184,
     points: 3, median_error: 8.7%, worst_error: 8.9%, fingerprint: '83a3c20a1e4f46bd'}
  - {file: 'n02-g8-alltoall-sendrecv.log', tool: nccl-tests, measures: sendrecv, nodes: 2, gpus_per_node: 8,
     smallest: 4294967296, largest: 17179869184,
     points: 3, median_error: 4.5%, worst_error: 4.5%, fingerprint: '8e5b35672ced1aac'}
  - {file: 'n10-g1-5coll.log', tool: nccl-tests, measures: allreduce, nodes: 10, gpus_per_node: 1,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 0.5%, worst_error: 1.4%, fingerprint: '4989171bef4b8709'}
  - {file: 'n10-g1-5coll.log', tool: nccl-tests, measures: allgather, nodes: 10, gpus_per_node: 1,
     smallest: 33554400, largest: 17179869120,
     points: 10, median_error: 2.5%, worst_error: 6.7%, fingerprint: '5de5b5aadfd84fa0'}
  - {file: 'n10-g1-5coll.log', tool: nccl-tests, measures: reducescatter, nodes: 10, gpus_per_node: 1,
     smallest: 33554400, largest: 17179869120,
     points: 10, median_error: 1.3%, worst_error: 5.2%, fingerprint: '7af07617d1202d56'}
  - {file: 'n10-g1-5coll.log', tool: nccl-tests, measures: alltoall, nodes: 10, gpus_per_node: 1,
     smallest: 33554400, largest: 17179869120,
     points: 10, median_error: 0.9%, worst_error: 8.0%, fingerprint: '7843bd3f91d69b34'}
  - {file: 'n10-g1-5coll.log', tool: nccl-tests, measures: sendrecv, nodes: 10, gpus_per_node: 1,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 0.7%, worst_error: 0.9%, fingerprint: 'cf0e2417bed3cc41'}
  - {file: 'n10-g2-5coll.log', tool: nccl-tests, measures: allreduce, nodes: 10, gpus_per_node: 2,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 1.2%, worst_error: 5.2%, fingerprint: 'ff66a0b290994a02'}
  - {file: 'n10-g2-5coll.log', tool: nccl-tests, measures: allgather, nodes: 10, gpus_per_node: 2,
     smallest: 33554240, largest: 17179869120,
     points: 10, median_error: 0.9%, worst_error: 5.1%, fingerprint: 'fc6e213d7fd31456'}
  - {file: 'n10-g2-5coll.log', tool: nccl-tests, measures: reducescatter, nodes: 10, gpus_per_node: 2,
     smallest: 33554240, largest: 17179869120,
     points: 10, median_error: 1.3%, worst_error: 6.8%, fingerprint: 'ffff8b6aebbaf44e'}
  - {file: 'n10-g2-5coll.log', tool: nccl-tests, measures: alltoall, nodes: 10, gpus_per_node: 2,
     smallest: 33554240, largest: 17179869120,
     points: 10, median_error: 0.5%, worst_error: 9.6%, fingerprint: 'cd90238006ae25f4'}
  - {file: 'n10-g2-5coll.log', tool: nccl-tests, measures: sendrecv, nodes: 10, gpus_per_node: 2,
     smallest: 33554432, largest: 17179869184,
     points: 10, median_error: 0.6%, worst_error: 3.3%, fingerprint: '1da84f87b9b4abd3'}
  - {file: 'n1-g2-all_reduce.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 2,
     smallest: 8, largest: 8589934592,
     points: 31, median_error: 2.3%, worst_error: 56.6%, fingerprint: '23ef2a3e19187f1d'}
  - {file: 'n2-g1-all_reduce.log', tool: nccl-tests, measures: allreduce, nodes: 2, gpus_per_node: 1,
     smallest: 8, largest: 8589934592,
     points: 31, median_error: 1.9%, worst_error: 17.4%, fingerprint: '32da3154c53e5847'}
