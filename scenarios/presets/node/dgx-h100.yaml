# Sources: nvidia.com/de-de/technologies/hopper-architecture, whose 900 GB/s of NVLink counts both
# directions; the DGX H100 User Guide, table 6, for one ConnectX-7 per GPU.
# Rates are per direction. Latencies are the defaults, not measurements.
name: "NVIDIA DGX H100: 8 GPUs, 450 GB/s NVLink, 8 x 400G"
node:
  gpus: 8
  gpu: h100
  scale_up: {type: switch, bandwidth: 450GB/s}
  nics: {bandwidth: 400Gbps}
