# Fitted by fabricsim calibrate to logs from github.com/oracle-quickstart/oci-gpu-quickstarts at
# 96ac1ec. They come from GB300s, whose NVLink has the GB200's nominal rate. Each had two 400G NICs,
# and the network's costs are given for the preset's one, so that it predicts what they measured.
name: "NVL72, fitted on one and two racks of GB300s"
version: 1

links:
  scale_up:
    latency: 0.604us
    efficiency: 0.7371
  network:
    latency: 97.57us
    efficiency: 0.4806

protocols:
  ll:
    scale_up:
      channel_rate: 10.06GB/s
  ll128:
    scale_up:
      channel_rate: 18.1GB/s
  simple:
    launch: 15.36us
    scale_up:
      latency: 3.002us
      channel_rate: 14.4GB/s

algorithms:
  nvls:
    launch: 54.05us
    efficiency:
      scale_up: 0.6601
  alltoall:
    efficiency:
      scale_up: 0.9518
    per_peer:
      scale_up: 0.374us
      network: 5.228us

# The settings under which NCCL's own choices of algorithm best explain the logs.
library:
  tuning: blackwell
  before_2_23: false
  amd_cpu: false
  ll128_on_network: true
  nvls: true
  tree_rating: 1
  plugin_latency: 0us

measured_tiers: [host, scale_up]
warnings:
  - {code: slow-link, message: 'two racks reached half of a NIC''s rate and took 0.5 ms at small sizes; between racks, yours may be faster'}

# The rest is for reading. The data could not determine these parameters, so they keep
# their defaults, or the scenario's values.
undetermined:
  links.scale_up.per_message: 0us
  links.network.per_message: 0us
  protocols.ll.launch: 6.6us
  protocols.ll.scale_up.latency: 0us
  protocols.ll.scale_up.efficiency: 0.5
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
  protocols.simple.network.latency: 13us
  protocols.simple.network.efficiency: 1
  protocols.simple.network.channel_rate: 25GB/s
  algorithms.ring.channels_per_nic: 4
  algorithms.ring.per_post: 0.7us
  algorithms.ring.simple_posts: 2
  algorithms.tree.efficiency.scale_up: 0.92
  algorithms.tree.efficiency.network: 0.92
  algorithms.nvls.efficiency.network: 0.92
  algorithms.pat.per_rank: 2.8us
  algorithms.pat.efficiency: 0.75
  algorithms.alltoall.efficiency.network: 1
  algorithms.alltoall.per_inline_send: 0us
  algorithms.alltoall.largest_inline_send: 0B
  algorithms.sendrecv.efficiency.scale_up: 1
  algorithms.sendrecv.efficiency.network: 1
  algorithms.sendrecv.latency: 13us
  algorithms.sendrecv.channels_per_nic: 2
  algorithms.sendrecv.channel_rate: 25GB/s

residuals: {points: 128, median_error: 5.3%, worst_error: 68.6%}
sources:
  - {file: 'n01-all_reduce.log', tool: nccl-tests, measures: allreduce, nodes: 1, gpus_per_node: 4,
     smallest: 524288, largest: 17179869184,
     points: 16, median_error: 2.8%, worst_error: 18.8%, fingerprint: '93d9c8f1248dc6e2'}
  - {file: 'n01-alltoall.log', tool: nccl-tests, measures: alltoall, nodes: 1, gpus_per_node: 4,
     smallest: 524288, largest: 17179869184,
     points: 16, median_error: 13.1%, worst_error: 58.4%, fingerprint: '86334d145d8ae4dc'}
  - {file: 'n02-all_reduce.log', tool: nccl-tests, measures: allreduce, nodes: 2, gpus_per_node: 4,
     smallest: 524288, largest: 17179869184,
     points: 16, median_error: 9.3%, worst_error: 37.2%, fingerprint: '48a6bc53f1d788f6'}
  - {file: 'n02-alltoall.log', tool: nccl-tests, measures: alltoall, nodes: 2, gpus_per_node: 4,
     smallest: 524288, largest: 17179869184,
     points: 16, median_error: 8.2%, worst_error: 60.4%, fingerprint: 'cfc93e63897f5763'}
  - {file: 'n16-all_reduce.log', tool: nccl-tests, measures: allreduce, nodes: 16, gpus_per_node: 4,
     smallest: 524288, largest: 17179869184,
     points: 16, median_error: 6.4%, worst_error: 25.2%, fingerprint: 'cf7214dcf125b614'}
  - {file: 'n16-alltoall.log', tool: nccl-tests, measures: alltoall, nodes: 16, gpus_per_node: 4,
     smallest: 524288, largest: 17179869184,
     points: 16, median_error: 4.7%, worst_error: 68.6%, fingerprint: 'a8d9f8e2dc8f86b1'}
  - {file: 'n32-all_reduce.log', tool: nccl-tests, measures: allreduce, nodes: 32, gpus_per_node: 4,
     smallest: 524288, largest: 17179869184,
     points: 16, median_error: 15.2%, worst_error: 35.2%, fingerprint: '3e3b7d1b552a2845'}
  - {file: 'n32-alltoall.log', tool: nccl-tests, measures: alltoall, nodes: 32, gpus_per_node: 4,
     smallest: 524288, largest: 17179869184,
     points: 16, median_error: 2.9%, worst_error: 49.1%, fingerprint: '8f66a3ac6050a67f'}
