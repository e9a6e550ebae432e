# Source: docs.nvidia.com/dgx/dgxb200-user-guide: 14.4 TB/s of NVLink over 8 GPUs and both
# directions, and one ConnectX-7 for each GPU.
# Rates are per direction. Latencies are the defaults, not measurements.
name: "NVIDIA DGX B200: 8 GPUs, 900 GB/s NVLink, 8 x 400G"
node:
  gpus: 8
  gpu: b200
  scale_up: {type: switch, bandwidth: 900GB/s}
  nics: {bandwidth: 400Gbps}
