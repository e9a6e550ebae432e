# Source: its Hugging Face config.json, as copied in ai-dynamo/aiconfigurator at 095f58a5.
name: Llama 3 70B, dense, 80 layers
model:
  layers: 80
  hidden: 8192
  heads: 64
  kv_hidden: 1024
  ffn_hidden: 28672
  gated_mlp: true
  vocabulary: 128256
  sequence: 8192
