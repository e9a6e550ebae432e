# Source: NVIDIA's nominal figures. Its 1.8 TB/s of NVLink counts both directions
# (nextpcb.com/blog/nvidia-gb200-nvl72-architecture).
# Rates are per direction. Latencies are the defaults, not measurements.
name: "NVIDIA GB200 NVL72: 72 GPUs, 900 GB/s NVLink, 400G each"
node:
  gpus: 72
  gpu: gb200
  scale_up: {type: switch, bandwidth: 900GB/s}
  nics: {bandwidth: 400Gbps}
