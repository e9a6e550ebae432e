# Source: NVIDIA's nominal figures. Its 600 GB/s of NVLink, as listed in
# flashgenius.net/guides/ai-server-systems-amp-platform-design-ncp-aii-guide, counts both directions.
# Rates are per direction. Latencies are the defaults, not measurements.
name: "NVIDIA DGX A100: 8 GPUs, 300 GB/s NVLink, 8 x 200G"
node:
  gpus: 8
  gpu: a100-80gb
  scale_up: {type: switch, bandwidth: 300GB/s}
  nics: {bandwidth: 200Gbps}
