#include <cmath>

#include <fmt/core.h>

#include "core/format.hpp"
#include "study/analysis/scale_curve.hpp"

namespace fabricsim {
namespace {

/// Time that all the GPUs together spend in a step on something other than its parallel compute.
struct GpuTimeLoss {
  Constraint constraint;
  std::string what;
  Duration time;
};

/// Always the same list. Filling the pipeline is a serial part, with its layers' collectives: it
/// takes as long however many replicas share the batch.
std::vector<GpuTimeLoss> losses_at(const ScalePoint& point) {
  const TrainingResult& step = point.step();
  const double filling = step.bubble > Duration() ? step.bubble / (step.bubble + step.compute) : 0;
  std::vector<GpuTimeLoss> losses = {
      {Constraint::serial, "filling and draining the pipeline", step.bubble},
      {Constraint::serial, "the work that replicas cannot share", step.serial},
      {Constraint::jitter, "waiting for the slowest rank", step.jitter}};
  for (const DimensionLoad& load : step.dimensions) {
    const double own = load.name == "dp" || load.name == "pp" ? 1 : 1 - filling;
    losses.front().time += (1 - own) * load.exposed;
    losses.push_back({Constraint::latency, fmt::format("the latency of {} messages", load.name),
                      own * load.exposed_latency});
    losses.push_back({Constraint::bandwidth, fmt::format("moving {} bytes", load.name),
                      own * (load.exposed - load.exposed_latency)});
  }
  for (GpuTimeLoss& loss : losses) loss.time = loss.time * point.gpus;
  return losses;
}

/// The largest loss of the kind that has grown most since the smallest size.
GpuTimeLoss fastest_growing_loss(const ScalePoint& base, const ScalePoint& point) {
  std::vector<GpuTimeLoss> growth = losses_at(point);
  const std::vector<GpuTimeLoss> before = losses_at(base);
  for (std::size_t index = 0; index < growth.size(); ++index) {
    growth[index].time -= before[index].time;
  }
  const double slower = point.goodput() > 0 ? base.goodput() / point.goodput() - 1 : HUGE_VAL;
  growth.push_back({Constraint::failures, "checkpoints, restarts and lost work",
                    point.timing.time * point.gpus * slower});

  std::array<Duration, constraint_names.size()> by_kind{};
  for (const GpuTimeLoss& loss : growth) {
    by_kind[static_cast<std::size_t>(loss.constraint)] += loss.time;
  }
  return std::ranges::max(growth, {}, [&](const GpuTimeLoss& loss) {
    return std::pair(by_kind[static_cast<std::size_t>(loss.constraint)], loss.time);
  });
}

std::string still_scaling_words(const ScaleCurve& curve) {
  const ScalePoint& last = curve.points.back();
  if (curve.points.size() == 1) {
    return fmt::format(
        "Still scaling, as far as can be told: the fabric and the batch allow only "
        "one size, {} GPUs.",
        grouped(last.gpus));
  }
  return fmt::format(
      "Still scaling: efficiency is {:.1f}% on {} GPUs, the most that the fabric and "
      "the batch allow.",
      100 * last.efficiency, grouped(last.gpus));
}

std::string knee_words(const ScalePoint& knee, const ScalePoint& past, const GpuTimeLoss& loss) {
  return fmt::format(
      "Bound by {}{}: efficiency falls from {:.1f}% on {} GPUs to {:.1f}% on {}, "
      "mostly through {}.",
      loss.constraint == Constraint::serial ? "the " : "", name_of(loss.constraint),
      100 * knee.efficiency, grouped(knee.gpus), 100 * past.efficiency, grouped(past.gpus),
      loss.what);
}

std::string failure_words(const ScalePoint& point, const Reliability& reliability) {
  return fmt::format(
      "Failures come first: on {} GPUs the job expects {:.1f} interruptions, with a "
      "{:.1f}% chance of none, if {}. ",
      grouped(point.gpus), reliability.interruptions, 100 * reliability.chance_of_none,
      Reliability::assumption);
}

}  // namespace

void add_verdict(ScaleCurve& curve) {
  if (!curve.knee) return;
  const ScalePoint& knee = curve.points[*curve.knee];
  const ScalePoint& judged = curve.points[std::min(*curve.knee + 1, curve.points.size() - 1)];
  if (&judged == &knee) {
    curve.constraints = {Constraint::none};
    curve.verdict = still_scaling_words(curve);
  } else {
    const GpuTimeLoss loss = fastest_growing_loss(curve.points.front(), judged);
    curve.constraints = {loss.constraint};
    curve.verdict = knee_words(knee, judged, loss);
  }
  const std::optional<Reliability>& reliability = judged.timing.reliability;
  if (!reliability || reliability->interruptions < 1) return;
  std::erase(curve.constraints, Constraint::failures);
  curve.constraints.insert(curve.constraints.begin(), Constraint::failures);
  curve.verdict = failure_words(judged, *reliability) + curve.verdict;
}

}  // namespace fabricsim
