# Source: AWS's nominal figures; gist.github.com/shashankprasanna/10ebe6dc1ba1d8d93db17da4e2cc890e
# lists 600 GB/s of NVLink, both directions together. Two GPUs share each EFA adapter.
# Rates are per direction. Latencies are the defaults, not measurements.
name: "AWS p4d.24xlarge: 8 A100s, 300 GB/s NVLink, 4 x 100G EFA"
node:
  gpus: 8
  gpu: a100-40gb
  scale_up: {type: switch, bandwidth: 300GB/s}
  nics: {count: 4, bandwidth: 100Gbps}
  platform: aws-p4d
