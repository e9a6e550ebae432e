# Source: rocm.blogs.amd.com/software-tools-optimization/mi300x-rccl-xgmi (2025): an xGMI link is
# rated at 64 GB/s, of which about 48 GB/s is usable.
# Rates are per direction. Latencies are the defaults, not measurements.
name: "AMD MI300X server: 8 GPUs in a mesh, 48 GB/s usable per pair, 8 x 400G"
node:
  gpus: 8
  gpu: mi300x
  scale_up: {type: mesh, bandwidth: 64GB/s, efficiency: 75%}
  nics: {bandwidth: 400Gbps}
