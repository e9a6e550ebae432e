#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "core/format.hpp"
#include "workloads/training/memory.hpp"
#include "workloads/training/plan.hpp"

namespace fabricsim {
namespace {

void check_divides(Parallelism dimension, const TrainingSpec& spec, std::uint32_t whole,
                   std::string_view what) {
  const std::uint32_t degree = spec.degrees[dimension];
  if (whole % degree == 0) return;
  std::uint32_t smaller = std::min(degree, whole);
  while (whole % smaller != 0) --smaller;
  throw KeyError(fmt::format("training.{}", name_of(dimension)),
                 fmt::format("{} does not divide the {} {}", grouped(degree), grouped(whole), what),
                 fmt::format("{} would", smaller));
}

void check_model_split(const TrainingSpec& spec) {
  const ModelShape& model = spec.model;
  if (model.heads) check_divides(Parallelism::tp, spec, *model.heads, "attention heads");
  check_divides(Parallelism::tp, spec, model.hidden, "hidden values");
  check_divides(Parallelism::cp, spec, spec.sequence, "tokens of a sequence");
  if (model.moe) check_divides(Parallelism::ep, spec, model.moe->experts, "experts");
  if (!model.moe && spec.ep() > 1)
    throw KeyError("training.ep", "the model has no experts", "use 1");
  if (spec.pp() > model.layers) {
    throw KeyError("training.pp", fmt::format("{} stages are more than the model's {} layers",
                                              grouped(spec.pp()), grouped(model.layers)));
  }
  if (spec.interleave > 1 && spec.pp() == 1) {
    throw KeyError("training.interleave", "needs a pipeline", "raise pp, or use 1");
  }
  // A chunk at either end may hold its embedding alone.
  if (1.0 * spec.pp() * spec.interleave > model.layers + (spec.gpu_flops ? 0 : 2)) {
    throw KeyError("training.interleave",
                   fmt::format("{} stages of {} chunks are more than the model's {} layers",
                               spec.pp(), spec.interleave, model.layers),
                   fmt::format("use at most {}", model.layers / spec.pp()));
  }
}

void check_settings(const TrainingSpec& spec) {
  if (!spec.gpu_flops && !spec.gpu) {
    throw KeyError(
        "training.gpu_flops", "missing, and the node names no GPU",
        "set node.gpu, such as h100, or give the rate that one GPU sustains, such as 400TFLOP/s");
  }
  if (!spec.gpu_flops && spec.precision == Precision::fp8 && spec.gpu->fp8_flops == 0) {
    throw KeyError("training.precision", "the GPU has no FP8",
                   "use bf16, or give node.gpu.fp8_flops");
  }
  if (spec.schedule != PipelineSchedule::one_f_one_b && spec.interleave > 1) {
    throw KeyError("training.interleave", "only the schedule 1f1b interleaves", "use 1");
  }
  if (spec.schedule == PipelineSchedule::dualpipe && spec.pp() % 2 != 0) {
    throw KeyError("training.pp", "dualpipe needs an even number of stages");
  }
}

/// The fewest sequences that one replica can take.
std::uint64_t replica_batch_unit(const TrainingSpec& spec) {
  return std::uint64_t{spec.microbatch} * (spec.interleave > 1 ? spec.pp() : spec.model_copies());
}

bool fills_dualpipe(const TrainingSpec& spec) {
  return spec.schedule != PipelineSchedule::dualpipe || spec.microbatches() >= 2 * spec.pp();
}

void check_replicas(const TrainingSpec& spec, std::uint32_t room) {
  if (spec.dp() % spec.ep() != 0) {
    throw KeyError("training.ep",
                   fmt::format("{} does not divide dp ({}): experts are spread over ep of the dp "
                               "replicas, so the job has tp x cp x pp x dp GPUs",
                               spec.ep(), spec.dp()),
                   fmt::format("make dp a multiple of {}", spec.ep()));
  }
  if (spec.gpus() > room) {
    throw KeyError(
        "training",
        fmt::format(
            "tp {} x cp {} x pp {} x dp {} needs {} GPUs, but the fabric and placement offer {}",
            spec.tp(), spec.cp(), spec.pp(), spec.dp(), grouped(spec.gpus()), grouped(room)),
        "shrink the layout or enlarge the fabric");
  }
  const std::uint64_t unit = replica_batch_unit(spec) * spec.dp();
  if (spec.global_batch % unit != 0) {
    const std::string rounds =
        spec.interleave > 1 ? fmt::format(" x pp {}, as interleaving needs", spec.pp()) : "";
    throw KeyError("training.global_batch",
                   fmt::format("{} sequences do not split evenly over dp {} x microbatch {}{}",
                               grouped(spec.global_batch), spec.dp(), spec.microbatch, rounds),
                   fmt::format("use a multiple of {}", unit));
  }
  if (!fills_dualpipe(spec)) {
    throw KeyError("training.global_batch", "dualpipe needs two microbatches for each stage",
                   fmt::format("use at least {}", unit * spec.pp()));
  }
}

void check_stragglers(const TrainingSpec& spec) {
  for (std::size_t index = 0; index < spec.stragglers.size(); ++index) {
    if (spec.stragglers[index].rank < spec.gpus()) continue;
    throw KeyError(fmt::format("training.stragglers[{}].rank", index),
                   fmt::format("there is no rank {}", spec.stragglers[index].rank),
                   fmt::format("the job's run from 0 to {}", spec.gpus() - 1));
  }
}

}  // namespace

std::uint32_t room_for(const PlacementSpec& placement, const FabricShape& shape) {
  return static_cast<std::uint32_t>(place_ranks(placement, shape, 0).size());
}

std::vector<std::uint32_t> allowed_replicas(const TrainingSpec& spec, std::uint32_t room) {
  check_settings(spec);
  check_model_split(spec);
  TrainingSpec least = spec;
  least.degrees[Parallelism::dp] = spec.ep();
  check_replicas(least, room);
  std::vector<std::uint32_t> allowed;
  for (std::uint32_t dp = spec.ep(); dp * spec.gpus_per_replica() <= room; dp += spec.ep()) {
    least.degrees[Parallelism::dp] = dp;
    if (spec.global_batch % (replica_batch_unit(spec) * dp) == 0 && fills_dualpipe(least))
      allowed.push_back(dp);
  }
  // More replicas only save memory. If none fits, the largest stays to be refused.
  const auto first =
      std::partition_point(allowed.begin(), std::prev(allowed.end()), [&](std::uint32_t dp) {
        least.degrees[Parallelism::dp] = dp;
        return !spec.gpu_flops && !fits_in_memory(least);
      });
  return {first, allowed.end()};
}

TrainingSpec fit_layout(TrainingSpec spec, std::uint32_t room) {
  if (spec.fills_fabric) spec.degrees[Parallelism::dp] = allowed_replicas(spec, room).back();
  spec.fills_fabric = false;
  check_settings(spec);
  check_model_split(spec);
  check_replicas(spec, room);
  check_stragglers(spec);
  if (!spec.gpu_flops && !fits_in_memory(spec)) {
    const auto [problem, remedy] = memory_shortfall(spec);
    throw KeyError("training", problem, remedy + "; check_memory: false times it anyway");
  }
  return spec;
}

}  // namespace fabricsim
