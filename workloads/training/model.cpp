#include "workloads/training/model.hpp"

namespace fabricsim {

std::vector<WeightMatrix> attention_matrices(const ModelShape& model) {
  using enum WeightMatrix::Split;
  const double hidden = model.hidden;
  const double queries = model.query_hidden;
  const double keys_and_values = 2.0 * model.kv_hidden;
  const WeightMatrix out{model.value_hidden(), hidden, inputs};
  if (model.kv_rank == 0) return {{hidden, queries + keys_and_values}, out};
  return {{hidden, 1.0 * model.query_rank + model.kv_rank, neither},
          {model.query_rank > 0 ? model.query_rank : hidden, queries},
          {1.0 * model.kv_rank, keys_and_values},
          out};
}

std::vector<WeightMatrix> layer_matrices(const ModelShape& model) {
  using enum WeightMatrix::Split;
  std::vector<WeightMatrix> matrices = attention_matrices(model);
  const double hidden = model.hidden;
  const auto add_mlp = [&](double width, double in_layers, bool routed) {
    if (width == 0 || in_layers == 0) return;
    matrices.push_back({hidden, (model.mlp_matrices() - 1) * width, outputs, in_layers, routed});
    matrices.push_back({width, hidden, inputs, in_layers, routed});
  };
  const double with_experts = model.moe ? 1.0 * model.moe->layers / model.layers : 0;
  add_mlp(model.ffn_hidden, 1 - with_experts, false);
  if (const std::optional<ExpertShape>& moe = model.moe) {
    matrices.push_back({hidden, 1.0 * moe->experts, neither, with_experts});
    add_mlp(1.0 * moe->shared * moe->hidden, with_experts, false);
    add_mlp(moe->hidden, with_experts, true);
  }
  return matrices;
}

double count_parameters(const ModelShape& model, bool active) {
  const ExpertShape moe = model.moe.value_or(ExpertShape());
  double layer = 0;
  for (const WeightMatrix& matrix : layer_matrices(model)) {
    const double copies = !matrix.routed ? 1 : active ? moe.top_k : moe.experts;
    layer += matrix.inputs * matrix.outputs * matrix.in_layers * copies;
  }
  return model.layers * layer + model.embeddings() * model.embedding_parameters();
}

}  // namespace fabricsim
