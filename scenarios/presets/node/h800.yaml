# Source: NVIDIA's nominal figures. Its 400 GB/s of NVLink counts both directions.
# Rates are per direction. Latencies are the defaults, not measurements.
name: "NVIDIA H800 server: 8 GPUs, 200 GB/s NVLink, 8 x 400G"
node:
  gpus: 8
  gpu: h800
  scale_up: {type: switch, bandwidth: 200GB/s}
  nics: {bandwidth: 400Gbps}
