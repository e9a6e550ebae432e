# Source: Meta's model list, sku_list.py in meta-llama/llama-models.
name: Llama 3 405B, dense, 126 layers
model:
  layers: 126
  hidden: 16384
  heads: 128
  kv_hidden: 1024  # 8 key-value heads of 128
  ffn_hidden: 53248
  gated_mlp: true
  vocabulary: 128256
  parameters: 405B
  sequence: 8192
