# Source: nvidia.com/de-de/technologies/hopper-architecture, whose 900 GB/s of NVLink counts both
# directions. The two tiers of NVLink switches are modelled as one switch.
# Rates are per direction. Latencies are the defaults, not measurements.
name: "NVIDIA DGX GH200: 256 GPUs, 450 GB/s NVLink, 400G each"
node:
  gpus: 256
  gpu: gh200
  scale_up: {type: switch, bandwidth: 450GB/s}
  nics: {bandwidth: 400Gbps}
