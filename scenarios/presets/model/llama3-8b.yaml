# Source: its Hugging Face config.json, as copied in ai-dynamo/aiconfigurator at 095f58a5.
name: Llama 3 8B, dense, 32 layers
model:
  layers: 32
  hidden: 4096
  heads: 32
  kv_hidden: 1024
  ffn_hidden: 14336
  gated_mlp: true
  vocabulary: 128256
  sequence: 8192
