# Source: AWS's nominal figures, as in agenticdaily.ai/articles/aws-maps-open-source-ml-stack-to-its-accelerated-instances:
# 7.2 TB/s of NVLink over 8 GPUs and both directions, and 400 GB/s of EFA, in four adapters per GPU.
# Rates are per direction. Latencies are the defaults, not measurements.
name: "AWS p5.48xlarge: 8 H100s, 450 GB/s NVLink, 32 x 100G EFA"
node:
  gpus: 8
  gpu: h100
  scale_up: {type: switch, bandwidth: 450GB/s}
  nics: {count: 32, bandwidth: 100Gbps}
  platform: aws-p5
