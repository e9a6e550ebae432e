#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace fabricsim {

/// The routed experts of a mixture-of-experts model.
struct ExpertShape {
  std::uint32_t experts = 1;  ///< In each layer that has any
  std::uint32_t top_k = 1;
  std::uint32_t layers = 1;
  std::uint32_t hidden = 1;      ///< The inner width of one expert
  std::uint32_t shared = 0;      ///< Further experts, which every token goes through
  std::uint32_t node_limit = 0;  ///< 0 for none
  double dispatch_bytes = 2;     ///< Per value
  double combine_bytes = 2;
};

/// What a transformer's traffic and compute depend on.
struct ModelShape {
  std::string name = "custom";
  std::uint32_t layers = 1;
  std::uint32_t hidden = 1;
  std::optional<std::uint32_t> heads;
  std::uint32_t query_hidden = 1;  ///< Heads times the size of one's query
  std::uint32_t kv_hidden = 1;     ///< The mean width of a token's keys and of its values
  /// In latent attention, the widths that queries, and keys with values, are expanded from.
  std::uint32_t query_rank = 0;
  std::uint32_t kv_rank = 0;
  std::uint32_t ffn_hidden = 1;  ///< Of a layer without experts
  bool gated_mlp = false;
  std::uint32_t vocabulary = 50'304;  ///< GPT-2's, padded
  bool tied_embeddings = false;       ///< The logits use the input's embedding
  double parameters = 0;
  double active_parameters = 0;  ///< Those that one token meets
  std::optional<std::uint32_t> sequence;
  std::optional<ExpertShape> moe;

  /// A token skips all but top_k of the routed experts, and nothing else.
  [[nodiscard]] double expert_parameters() const {
    if (!moe) return 0;
    return (parameters - active_parameters) / (1 - static_cast<double>(moe->top_k) / moe->experts);
  }
  /// Of attention's output. Latent attention has keys as wide as its queries.
  [[nodiscard]] double value_hidden() const {
    return kv_rank > 0 ? 2.0 * kv_hidden - query_hidden : query_hidden;
  }
  [[nodiscard]] double mlp_matrices() const { return gated_mlp ? 3 : 2; }
  [[nodiscard]] double embeddings() const { return tied_embeddings ? 1 : 2; }
  [[nodiscard]] double embedding_parameters() const { return 1.0 * hidden * vocabulary; }
};

/// A matrix of weights, before it is split over GPUs.
struct WeightMatrix {
  /// Which of its sides tensor parallelism divides.
  enum class Split : std::uint8_t { inputs, outputs, neither };

  double inputs = 0;
  double outputs = 0;
  Split split = Split::outputs;
  double in_layers = 1;  ///< The share of the layers that have it
  bool routed = false;   ///< Each expert has one
};

[[nodiscard]] std::vector<WeightMatrix> attention_matrices(const ModelShape& model);
/// Those of the mean layer: dense layers' and experts', each for its share of the layers.
[[nodiscard]] std::vector<WeightMatrix> layer_matrices(const ModelShape& model);

/// From the shapes, with the embeddings. If `active`, only those that one token meets.
[[nodiscard]] double count_parameters(const ModelShape& model, bool active);

}  // namespace fabricsim
