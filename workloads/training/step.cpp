#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "core/random.hpp"
#include "workloads/training/layers.hpp"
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
        chunks_(spec_.pp(), std::vector<Chunk>(pipeline_.chunks)),
        sharded_(spec_.pp()),
        unsent_(spec_.pp()) {}

  void add_all() {
    for (std::uint32_t stage = 0; stage < spec_.pp(); ++stage) gather_weights(stage);
    const std::vector<ChunkPass> passes = passes_in_order(pipeline_);
    for (std::uint32_t index = 0; index < grid_.pipelines(); ++index) {
      run_pipeline(index, passes);
    }
    Frontier end;
    for (std::uint32_t stage = 0; stage < spec_.pp(); ++stage) {
      append_ops(end, reduce_gradients(stage));
    }
    graph_.finish(std::move(end), {times_.serial + times_.optimizer});
  }

 private:
  /// Where one chunk's compute meets its data-parallel traffic.
  struct Chunk {
    Frontier first_weights;
    Frontier all_weights;
    Frontier first_gradients;
    Frontier all_gradients;
  };

  [[nodiscard]] bool overlaps_dp() const { return spec_.overlap[Parallelism::dp]; }

  Frontier in_turn(Frontier after, const StepExchanges::Sequence& sequence, std::uint32_t owner) {
    for (const std::size_t exchange : sequence) {
      after = graph_.exchange(std::move(after), exchange, owner);
    }
    return graph_.joined(std::move(after));
  }

  void gather_weights(std::uint32_t stage) {
    Frontier& gathered = sharded_[stage];
    for (Chunk& chunk : chunks_[stage]) {
      chunk.first_weights = in_turn(gathered, exchanges_.weights.first, stage);
      gathered = chunk.all_weights = in_turn(chunk.first_weights, exchanges_.weights.others, stage);
      if (!overlaps_dp()) return;
    }
  }

  /// In the order of the backward pass: a stage's first chunk, and a chunk's first layer, go last.
  Frontier reduce_gradients(std::uint32_t stage) {
    send_gradients(stage);
    Frontier reduced = spec_.reduces_each_microbatch() ? sharded_[stage] : Frontier();
    for (std::uint32_t index = pipeline_.chunks; index-- > 0;) {
      const Chunk& chunk = chunks_[stage][index];
      if (!overlaps_dp() && index > 0) {
        append_ops(reduced, chunk.all_gradients);
        continue;
      }
      append_ops(reduced, chunk.first_gradients);
      reduced = in_turn(std::move(reduced), exchanges_.gradients.others, stage);
      append_ops(reduced, chunk.all_gradients);
      reduced = in_turn(std::move(reduced), exchanges_.gradients.first, stage);
    }
    return reduced;
  }

  /// A stage goes on with its next pass while its output travels.
  void run_pipeline(std::uint32_t index, std::span<const ChunkPass> passes) {
    std::vector<Frontier> busy(spec_.pp());
    std::vector<Frontier> outputs(pipeline_.passes());
    while (!passes.empty()) {
      const std::span together = passes.first(passes.front().with_next ? 2 : 1);
      passes = passes.subspan(together.size());
      const std::uint32_t stage_group = grid_.stage_group_at(index, together.front().stage);
      Frontier& ops = busy[together.front().stage];
      for (const ChunkPass& pass : together) {
        if (!pipeline_.has_input(pass)) continue;
        append_ops(ops, std::exchange(outputs[pipeline_.index_of(pass) - 1], {}));
      }
      for (const ChunkPass& pass : together) ops = run_pass(std::move(ops), stage_group, pass);
      for (const ChunkPass& pass : together) {
        if (!pipeline_.has_output(pass)) continue;
        const bool onward = (pass.kind == PassKind::forward) != pipeline_.is_reversed(pass);
        outputs[pipeline_.index_of(pass)] = in_turn(
            ops, onward ? exchanges_.to_next_stage : exchanges_.to_previous_stage, stage_group);
      }
    }
  }

  /// One pass, as far as it has been laid out.
  struct Running {
    const ChunkPass& pass;
    std::uint32_t stage_group;
    double slowdown;
    Frontier ops;
    Frontier layer_start;  ///< What the last layer waited for
  };

  /// A chunk starts once its first layer's weights are in; only its last layer waits for them all.
  /// Likewise its gradients start to leave once one layer has finished its backward pass.
  Frontier run_pass(Frontier after, std::uint32_t stage_group, const ChunkPass& pass) {
    Running run{pass, stage_group,
                slowdowns_.slowest(stage_groups_[stage_group], pipeline_.index_of(pass)),
                std::move(after)};
    if (spec_.reduces_each_microbatch()) run.layer_start = run.ops;
    const std::size_t position = pipeline_.position_of(pass);
    const std::uint32_t layers = layers_[position];
    const std::uint32_t one = std::min(layers, 1U);
    const bool forward = pass.kind == PassKind::forward;
    const Duration head =
        position + 1 == layers_.size() ? work_of(times_.head, pass.kind).total() : Duration();
    Chunk& chunk = chunks_[pass.stage][pass.chunk];
    if (!forward) compute(run, head);
    if (forward && pass.microbatch == 0) {
      append_ops(run.ops, chunks_[pass.stage][overlaps_dp() ? pass.chunk : 0].first_weights);
      run_layers(run, layers - one);
      append_ops(run.ops, chunk.all_weights);
      run_layers(run, one);
    } else if (has_gradients(pass) && pass.microbatch + 1 == pipeline_.microbatches) {
      run_layers(run, one);
      append_ops(chunk.first_gradients, run.ops);
      run_layers(run, layers - one);
      append_ops(chunk.all_gradients, run.ops);
    } else {
      run_layers(run, layers);
    }
    if (forward) compute(run, head);
    return std::move(run.ops);
  }

  static bool has_gradients(const ChunkPass& pass) {
    return pass.kind == PassKind::backward || pass.kind == PassKind::weights;
  }

  static Work work_of(const BlockTimes& block, PassKind kind) {
    if (kind == PassKind::forward) return block.forward;
    return (kind == PassKind::weights ? Work() : block.inputs) +
           Work{kind == PassKind::inputs ? Duration() : block.weights};
  }

  void compute(Running& run, Duration time) {
    if (time == Duration()) return;
    run.ops =
        graph_.compute(std::move(run.ops), stage_groups_[run.stage_group], {time, run.slowdown});
  }

  void run_layers(Running& run, std::uint32_t layers) {
    if (!spec_.reduces_each_microbatch()) return run_whole_layers(run, layers);
    while (layers-- > 0) run_sharded_layer(run);
  }

  /// Its weights are fetched while the layer before it runs, and its gradients leave during the
  /// next, after that one's fetch.
  void run_sharded_layer(Running& run) {
    const std::uint32_t stage = run.pass.stage;
    Frontier& sent = sharded_[stage];
    if (!exchanges_.layer_weights.empty() && run.pass.kind != PassKind::weights) {
      append_ops(sent, overlaps_dp() ? run.layer_start : run.ops);
      sent = in_turn(std::move(sent), exchanges_.layer_weights, stage);
      append_ops(run.ops, sent);
      run.layer_start = run.ops = graph_.joined(std::move(run.ops));
    }
    send_gradients(stage);
    run_whole_layers(run, 1);
    if (!has_gradients(run.pass)) return;
    unsent_[stage] = run.ops;
    if (overlaps_dp()) return;
    send_gradients(stage);
    run.ops = sent;
  }

  void send_gradients(std::uint32_t stage) {
    if (unsent_[stage].empty()) return;
    append_ops(sharded_[stage], std::exchange(unsent_[stage], {}));
    sharded_[stage] = in_turn(std::move(sharded_[stage]), exchanges_.layer_gradients, stage);
  }

  /// A layer's compute is split evenly among its collectives. One that overlaps runs beside its
  /// share of the kernels that can hide it: `tp` beside the matrix multiplies, `cp` beside
  /// attention, and `ep` beside all the rest, which stands for another microbatch's.
  void run_whole_layers(Running& run, std::uint32_t layers) {
    using enum Parallelism;
    const PassKind kind = run.pass.kind;
    const StepExchanges::Sequence& sequence =
        kind == PassKind::forward ? exchanges_.forward_layer : exchanges_.backward_layer;
    if (layers == 0 || sequence.empty() || kind == PassKind::weights) {
      return compute(run, layers * work_of(times_.layer, kind).total());
    }
    const std::uint32_t at_once = fuses_layers_ ? layers : 1;
    const Work work = at_once * work_of(times_.layer, kind);
    Duration serial = work.total();
    ByParallelism<Duration> beside;
    for (const auto& [dimension, most] :
         {std::pair(tp, work.matmuls), {cp, work.attention}, {ep, work.total()}}) {
      const auto count = std::ranges::count(
          sequence, dimension, [&](std::size_t at) { return exchanges_.all[at].dimension; });
      if (!spec_.overlap[dimension] || count == 0) continue;
      const Duration hides = std::min(most, serial);
      beside[dimension] = hides / static_cast<double>(count);
      serial -= hides;
    }
    const Duration before = serial / static_cast<double>(sequence.size());
    for (std::uint32_t done = 0; done < layers; done += at_once) {
      for (const std::size_t exchange : sequence) {
        const Duration hides = beside[exchanges_.all[exchange].dimension];
        const Frontier hiding = hides == Duration()
                                    ? Frontier()
                                    : graph_.compute_beside(run.ops, stage_groups_[run.stage_group],
                                                            {before + hides, run.slowdown});
        run.ops = graph_.exchange(std::move(run.ops), exchange, run.stage_group,
                                  {before, run.slowdown}, at_once);
        append_ops(run.ops, hiding);
      }
    }
  }

  const TrainingSpec& spec_;
  const StepExchanges& exchanges_;
  bool fuses_layers_;
  StepGraph graph_;
  RankGrid grid_{spec_};
  RankGroups stage_groups_ = grid_.stage_groups();
  PipelineShape pipeline_ = pipeline_of(spec_);
  StepTimes times_ = time_kernels(spec_);
  std::vector<std::uint32_t> layers_ = layers_by_position(spec_);
  Slowdowns slowdowns_;
  std::vector<std::vector<Chunk>> chunks_;  ///< By stage
  /// By stage: its last data-parallel exchange, and the layer whose gradients have yet to leave.
  std::vector<Frontier> sharded_;
  std::vector<Frontier> unsent_;
};

}  // namespace

void lay_out_step(const PlannedStep& step, const Coarsening& coarsening, std::uint64_t seed,
                  StepPlan& plan) {
  StepLayout(step, coarsening, seed, plan).add_all();
}

}  // namespace fabricsim
