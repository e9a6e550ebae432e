# Fitted by fabricsim calibrate to the p2p matrices in the manual of github.com/ROCm/TransferBench
# at dd4204c.
name: "MI300X, the rate of one xGMI link"
version: 1

links:
  scale_up:
    efficiency: 0.7438

measured_tiers: [scale_up]

# The rest is for reading. The data could not determine these parameters, so they keep
# their defaults, or the scenario's values.
undetermined:
  links.scale_up.latency: 0.5us
  links.scale_up.per_message: 0us
  links.network.latency: 0.5us
  links.network.efficiency: 1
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

residuals: {points: 2, median_error: 2.7%, worst_error: 2.9%}
sources:
  - {file: 'transferbench-p2p-mi300x.txt', tool: TransferBench, measures: bandwidth, nodes: 1, gpus_per_node: 2,
     smallest: 268435456, largest: 268435456,
     points: 1, median_error: 2.6%, worst_error: 2.6%, fingerprint: '085df703a78d2308'}
  - {file: 'transferbench-p2p-mi300x.txt', tool: TransferBench, measures: bandwidth, nodes: 1, gpus_per_node: 2,
     smallest: 268435456, largest: 268435456,
     points: 1, median_error: 2.9%, worst_error: 2.9%, fingerprint: '608d5f78c3080a87'}
