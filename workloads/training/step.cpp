#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/random.hpp"
#include "workloads/training/passes.hpp"
#include "workloads/training/step_graph.hpp"

namespace fabricsim {
namespace {

/// How many times as long as planned each rank takes over each pass.
class Slowdowns {
 public:
  Slowdowns(const TrainingSpec& spec, std::uint64_t seed)
      : jitter_(spec.jitter), seed_(seed), lasting_(static_cast<std::size_t>(spec.gpus()), 1) {
    for (const auto [rank, slowdown] : spec.stragglers) lasting_[rank] = slowdown;
  }

  [[nodiscard]] double slowest(const std::vector<JobRank>& stage_group, std::size_t pass) const {
    double most = 1;
    for (const JobRank rank : stage_group)
      most = std::max(most, lasting_[rank] * (1 + delay(rank, pass)));
    return most;
  }

 private:
  /// Noise only ever delays: the magnitude of a normal draw, by the Box-Muller method.
  [[nodiscard]] double delay(JobRank rank, std::size_t pass) const {
    if (jitter_ == 0) return 0;
    constexpr std::uint64_t jitter_stream = 0x6a6974746572;
    Random random(seed_, mix(mix(jitter_stream, rank.number()), pass));
    const double radius = std::sqrt(-2 * std::log(random.unit()));
    return jitter_ * radius * std::cos(std::numbers::pi / 2 * random.unit());
  }

  double jitter_;
  std::uint64_t seed_;
  std::vector<double> lasting_;  ///< By rank
};

void append_ops(Frontier& ops, const Frontier& more) {
  ops.insert(ops.end(), more.begin(), more.end());
}

class StepLayout {
 public:
  StepLayout(const PlannedStep& step, const Coarsening& coarsening, std::uint64_t seed,
             StepPlan& plan)
      : spec_(plan.spec),
        exchanges_(step.exchanges),
        fuses_layers_(coarsening.fuses_layers),
        graph_(step, coarsening, plan),
        slowdowns_(spec_, seed),
        chunks_(spec_.pp(), std::vector<Chunk>(spec_.interleave)) {}

  void add_all() {
    for (std::uint32_t stage = 0; stage < spec_.pp(); ++stage) gather_weights(stage);
    const std::vector<ChunkPass> passes = one_forward_one_backward(pipeline_);
    for (std::uint32_t index = 0; index < grid_.extent(Parallelism::dp); ++index) {
      run_pipeline(index, passes);
    }
    Frontier end;
    for (std::uint32_t stage = 0; stage < spec_.pp(); ++stage) {
      append_ops(end, reduce_gradients(stage));
    }
    graph_.finish(std::move(end), {spec_.serial_time()});
  }

 private:
  /// Where one chunk's compute meets its data-parallel traffic.
  struct Chunk {
    Frontier first_weights;
    Frontier all_weights;
    Frontier first_gradients;
    Frontier all_gradients;
  };

  Frontier in_turn(Frontier after, const StepExchanges::Sequence& sequence, std::uint32_t owner) {
    for (const std::size_t exchange : sequence) {
      after = graph_.exchange(std::move(after), exchange, owner);
    }
    return graph_.joined(std::move(after));
  }

  void gather_weights(std::uint32_t stage) {
    Frontier gathered;
    for (Chunk& chunk : chunks_[stage]) {
      chunk.first_weights = in_turn(gathered, exchanges_.weights.first, stage);
      gathered = chunk.all_weights = in_turn(chunk.first_weights, exchanges_.weights.others, stage);
      if (!spec_.overlap) return;
    }
  }

  /// In the order of the backward pass: a stage's first chunk, and a chunk's first layer, go last.
  Frontier reduce_gradients(std::uint32_t stage) {
    Frontier reduced;
    for (std::uint32_t index = spec_.overlap ? spec_.interleave : 1; index-- > 0;) {
      const Chunk& chunk = chunks_[stage][index];
      append_ops(reduced, chunk.first_gradients);
      reduced = in_turn(std::move(reduced), exchanges_.gradients.others, stage);
      append_ops(reduced, chunk.all_gradients);
      reduced = in_turn(std::move(reduced), exchanges_.gradients.first, stage);
    }
    return reduced;
  }

  /// A stage goes on with its next pass while its output travels.
  void run_pipeline(std::uint32_t index, const std::vector<ChunkPass>& passes) {
    std::vector<Frontier> busy(spec_.pp());
    std::vector<Frontier> outputs(passes.size());
    for (const ChunkPass& pass : passes) {
      const std::uint32_t stage_group = grid_.stage_group_at(index, pass.stage);
      const std::size_t number = pipeline_.index_of(pass);
      Frontier& ops = busy[pass.stage];
      if (pipeline_.has_input(pass)) append_ops(ops, std::exchange(outputs[number - 1], {}));
      ops = run_pass(std::move(ops), stage_group, pass);
      if (!pipeline_.has_output(pass)) continue;
      outputs[number] =
          in_turn(ops, pass.backward ? exchanges_.to_previous_stage : exchanges_.to_next_stage,
                  stage_group);
    }
  }

  /// A chunk starts once its first layer's weights are in; only its last layer waits for them all.
  /// Likewise its gradients start to leave once one layer has finished its backward pass.
  Frontier run_pass(Frontier ops, std::uint32_t stage_group, const ChunkPass& pass) {
    const double slowdown =
        slowdowns_.slowest(stage_groups_[stage_group], pipeline_.index_of(pass));
    const auto run = [&](std::uint32_t layers) {
      ops = run_layers(std::move(ops), stage_group, pass.backward, layers, slowdown);
    };
    const std::uint32_t layers = spec_.whole_layers();
    Chunk& chunk = chunks_[pass.stage][pass.chunk];
    if (!pass.backward && pass.microbatch == 0) {
      append_ops(ops, chunk.first_weights);
      run(layers - 1);
      append_ops(ops, chunk.all_weights);
      run(1);
    } else if (pass.backward && pass.microbatch + 1 == pipeline_.microbatches) {
      run(1);
      append_ops(chunk.first_gradients, ops);
      run(layers - 1);
      append_ops(chunk.all_gradients, ops);
    } else {
      run(layers);
    }
    return ops;
  }

  /// The backward pass does two thirds of the work. A layer's compute is split evenly among its
  /// collectives.
  Frontier run_layers(Frontier ops, std::uint32_t stage_group, bool backward, std::uint32_t layers,
                      double slowdown) {
    if (layers == 0) return ops;
    const Duration layer_time = spec_.compute_time() / pipeline_.microbatches / spec_.interleave /
                                spec_.whole_layers() * (backward ? 2.0 / 3 : 1.0 / 3);
    const StepExchanges::Sequence& sequence =
        backward ? exchanges_.backward_layer : exchanges_.forward_layer;
    if (sequence.empty()) {
      return graph_.compute(std::move(ops), stage_groups_[stage_group],
                            {layer_time * layers, slowdown});
    }
    const std::uint32_t at_once = fuses_layers_ ? layers : 1;
    const StageWork work{layer_time * at_once / static_cast<double>(sequence.size()), slowdown};
    for (std::uint32_t done = 0; done < layers; done += at_once) {
      for (const std::size_t exchange : sequence) {
        ops = graph_.exchange(std::move(ops), exchange, stage_group, work, at_once);
      }
    }
    return ops;
  }

  const TrainingSpec& spec_;
  const StepExchanges& exchanges_;
  bool fuses_layers_;
  StepGraph graph_;
  RankGrid grid_{spec_};
  RankGroups stage_groups_ = grid_.stage_groups();
  PipelineShape pipeline_{spec_.pp(), spec_.interleave, spec_.microbatches()};
  Slowdowns slowdowns_;
  std::vector<std::vector<Chunk>> chunks_;  ///< By stage
};

}  // namespace

void lay_out_step(const PlannedStep& step, const Coarsening& coarsening, std::uint64_t seed,
                  StepPlan& plan) {
  StepLayout(step, coarsening, seed, plan).add_all();
}

}  // namespace fabricsim
