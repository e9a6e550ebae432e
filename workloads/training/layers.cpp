#include "workloads/training/layers.hpp"

#include <algorithm>

namespace fabricsim {
namespace {

// Memory-bound kernels, as in ai-dynamo/aiconfigurator.
constexpr Duration kernel_launch = 3_us;
constexpr double streaming_share = 0.8;
/// Their backward pass reads the forward's input and a gradient, and writes a gradient.
constexpr double backward_bytes = 1.5;
/// In its tables FP8 reaches 0.46 to 0.56 of its own peak, after twice the launch.
constexpr double fp8_efficiency = 0.5;
/// Our assumption: fused attention runs at this share of a large matrix multiply's rate.
constexpr double flash_share = 0.8;
/// It repeats the scores, so the backward pass has five matrix multiplies for the forward's two.
constexpr double flash_backward = 2.5;
/// Adam reads a gradient, reads and writes three FP32 states, and writes the weight.
constexpr Bytes adam_bytes = 30_B;

WeightMatrix on_one_gpu(WeightMatrix matrix, const TrainingSpec& spec) {
  if (matrix.split == WeightMatrix::Split::inputs) matrix.inputs /= spec.tp();
  if (matrix.split == WeightMatrix::Split::outputs) matrix.outputs /= spec.tp();
  return matrix;
}

class KernelTimer {
 public:
  explicit KernelTimer(const TrainingSpec& spec)
      : spec_(spec), model_(spec.model), gpu_(spec.gpu.value()), tokens_(spec.local_tokens()) {}

  [[nodiscard]] BlockTimes layer() const {
    Duration matmuls;
    for (const WeightMatrix& matrix : layer_matrices(model_)) {
      matmuls += matrix.in_layers * apply(on_one_gpu(matrix, spec_));
    }
    const Duration rest = elementwise();
    const auto [attend, attend_back] = attention();
    BlockTimes layer{
        {matmuls, attend, rest}, {matmuls, attend_back, backward_bytes * rest}, matmuls};
    if (spec_.recompute == Recompute::full) layer.inputs = layer.inputs + layer.forward;
    if (spec_.recompute == Recompute::selective && spec_.attention == Attention::standard) {
      layer.inputs.attention += attend;
    }
    return layer;
  }

  [[nodiscard]] BlockTimes head() const {
    const double words = 1.0 * model_.vocabulary / spec_.tp();
    const Duration logits = matmul(tokens_, words, model_.hidden);
    const Duration loss = streaming(9_B * words * tokens_, 1);
    return {{.rest = logits + loss}, {.rest = logits + backward_bytes * loss}, logits};
  }

  [[nodiscard]] Duration optimizer() const {
    LocalParameters held = layer_parameters(spec_);
    held = {
        (model_.layers * held.dense + 2 * model_.embedding_parameters() / spec_.tp()) / spec_.pp(),
        model_.layers * held.experts / spec_.pp()};
    const double updated =
        spec_.sharding == Sharding::none ? held.dense + held.experts : own_shard(spec_, held);
    return streaming(adam_bytes * updated * spec_.model_copies(), 1);
  }

 private:
  /// `count` products of a rows × inner by an inner × columns matrix, in one kernel.
  [[nodiscard]] Duration matmul(double rows, double columns, double inner, double count = 1,
                                bool fp8 = false) const {
    const double rate = fp8 ? fp8_efficiency * gpu_.fp8_flops : gpu_.matmul_efficiency * gpu_.flops;
    const Bytes moved =
        (fp8 ? 1_B : 2_B) * (rows + columns) * inner + bytes_per_value * rows * columns;
    return (fp8 ? 2 : 1) * gpu_.matmul_launch +
           count * std::max(Duration(2 * rows * columns * inner / rate),
                            moved / (gpu_.matmul_bandwidth_share * gpu_.memory_bandwidth));
  }

  [[nodiscard]] Duration streaming(Bytes moved, double kernels) const {
    return kernels * kernel_launch + moved / (streaming_share * gpu_.memory_bandwidth);
  }

  /// With balanced routing, a GPU's experts share top_k times its own tokens.
  [[nodiscard]] Duration apply(const WeightMatrix& matrix) const {
    const ExpertShape moe = matrix.routed ? model_.moe.value() : ExpertShape();
    const double experts = matrix.routed ? 1.0 * moe.experts / spec_.ep() : 1;
    return matmul(tokens_ * moe.top_k / experts, matrix.outputs, matrix.inputs, experts,
                  spec_.precision == Precision::fp8);
  }

  /// Forward and backward.
  [[nodiscard]] std::pair<Duration, Duration> attention() const {
    if (spec_.attention == Attention::flash) {
      const Duration forward =
          gpu_.matmul_launch + Duration(tokens_ * spec_.attention_flops() / spec_.tp() /
                                        (flash_share * gpu_.matmul_efficiency * gpu_.flops));
      return {forward, flash_backward * forward};
    }
    const double heads = spec_.local_heads();
    const Duration products =
        2 * matmul(tokens_ / spec_.microbatch, spec_.sequence,
                   model_.query_hidden / (heads * spec_.tp()), heads * spec_.microbatch);
    // The mask, the softmax and the dropout each pass over every score.
    const Duration softmax = streaming(13_B * heads * spec_.sequence * tokens_, 3);
    return {products + softmax, 2 * products + backward_bytes * softmax};
  }

  /// Two norms and two residual adds, the activation function, and rotary embeddings.
  [[nodiscard]] Duration elementwise() const {
    const Bytes norms = 20_B * model_.hidden / spec_.sequence_shards();
    const Bytes activation = bytes_per_value * model_.mlp_matrices() * spec_.active_ffn_hidden();
    const Bytes rotary =
        model_.gated_mlp ? 4_B * (1.0 * model_.query_hidden + model_.kv_hidden) : 0_B;
    return streaming((norms + (activation + rotary) / spec_.tp()) * tokens_,
                     model_.gated_mlp ? 6 : 5);
  }

  const TrainingSpec& spec_;
  const ModelShape& model_;
  const GpuSpec& gpu_;
  double tokens_;
};

BlockTimes scaled(double times, const BlockTimes& block) {
  return {times * block.forward, times * block.inputs, times * block.weights};
}

}  // namespace

StepTimes time_kernels(const TrainingSpec& spec) {
  const double microbatches = spec.microbatches();
  StepTimes times;
  if (spec.gpu_flops) {
    const Duration forward(2 * spec.model.active_parameters * spec.tokens() / spec.gpus() /
                           *spec.gpu_flops / microbatches / spec.interleave / spec.whole_layers());
    const double repeats = spec.recompute == Recompute::full ? 2 : 1;
    times.layer = {{forward}, {repeats * forward}, forward};
    times.compute = times.layer.total() * microbatches * spec.interleave * spec.whole_layers();
  } else {
    const KernelTimer timer(spec);
    const double slowdown = 1 / spec.gpu_efficiency.value_or(1);
    times = {scaled(slowdown, timer.layer()), scaled(slowdown, timer.head()),
             slowdown * timer.optimizer()};
    times.compute =
        (spec.model.layers * times.layer.total() + times.head.total()) * microbatches / spec.pp();
  }
  const double parallel = 1 - spec.serial_fraction;
  return {scaled(parallel, times.layer), scaled(parallel, times.head), times.optimizer,
          spec.serial_fraction * spec.dp() * times.compute,
          parallel * times.compute + times.optimizer};
}

std::vector<std::uint32_t> layers_by_position(const TrainingSpec& spec) {
  const std::uint32_t depth = spec.pp() * spec.interleave;
  std::vector<std::uint32_t> layers(depth, spec.whole_layers());
  if (spec.gpu_flops) return layers;
  for (std::uint32_t taken = 0; taken < depth * spec.whole_layers() - spec.model.layers; ++taken) {
    --layers[taken % 2 == 0 ? depth - 1 - taken / 2 : taken / 2];
  }
  return layers;
}

double model_flops(const TrainingSpec& spec) {
  const ModelShape& model = spec.model;
  // Looking a token up takes no FLOPs.
  const double multiplied = count_parameters(model, true) - model.embedding_parameters();
  return 3 * spec.tokens() * (2 * multiplied + model.layers * spec.attention_flops());
}

LocalParameters layer_parameters(const TrainingSpec& spec) {
  LocalParameters held;
  for (const WeightMatrix& whole : layer_matrices(spec.model)) {
    const WeightMatrix matrix = on_one_gpu(whole, spec);
    (matrix.routed ? held.experts : held.dense) +=
        matrix.inputs * matrix.outputs * matrix.in_layers;
  }
  held.experts *= 1.0 * spec.model.moe.value_or(ExpertShape()).experts / spec.ep();
  return held;
}

}  // namespace fabricsim
