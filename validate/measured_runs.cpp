#include "validate/measured_runs.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "input/sections/sections.hpp"
#include "validate/comparison.hpp"

namespace fabricsim {
namespace {

/// A log from racks lists hosts, which are taken to fill as few racks as they can.
bool sits_alike(const Measurement& table, const Subject& subject, std::uint32_t node_gpus) {
  if (node_gpus <= most_gpus_in_a_host) return subject.ranks_per_node == table.gpus_per_host;
  const auto racks = [&](std::uint32_t in_each) { return (table.ranks() + in_each - 1) / in_each; };
  return racks(subject.ranks_per_node) == racks(node_gpus);
}

bool predicts(const Result& run, const Measurement& table, const Study& study) {
  if (!run.subject || !run.timing || table.timed != Timed::collective) return false;
  const Subject& subject = *run.subject;
  const bool one_even_collective = run.timing->ops.empty() && !run.timing->imbalance;
  return one_even_collective && subject.collective == table.subject() &&
         subject.ranks == table.ranks() && subject.group_size == table.ranks() &&
         sits_alike(table, subject, gpus_of_node(study, run.index));
}

/// Has no rows unless some sample lies among their sizes.
MeasuredCurve curve_of(const Measurement& table, const StoredStudy& stored) {
  MeasuredCurve curve{table.file};
  std::vector<Bytes> sizes;
  for (std::size_t row = 0; row < stored.results.size(); ++row) {
    if (!predicts(stored.results[row], table, stored.study)) continue;
    curve.rows.push_back(row);
    sizes.push_back(stored.results[row].subject.value_or(Subject()).size);
  }
  if (sizes.empty()) return {};
  const auto [least, most] = std::ranges::minmax(sizes);
  for (const auto& [size, time] : table.samples) {
    if (size >= least * (1 - size_slack) && size <= most * (1 + size_slack)) {
      curve.samples.emplace_back(size, time);
    }
  }
  return curve.samples.empty() ? MeasuredCurve() : curve;
}

/// Whether most of the samples that have runs of their size are far from all of those.
bool contradicts(const MeasuredCurve& curve, const StoredStudy& stored) {
  int balance = 0;
  for (const auto& [size, time] : curve.samples) {
    std::optional<double> least_miss;
    for (const std::size_t row : curve.rows) {
      const Result& run = stored.results[row];
      if (std::abs(run.subject.value_or(Subject()).size / size - 1) > size_slack) continue;
      const double miss = std::abs(std::log(run.timing.value_or(RunTiming()).time / time));
      least_miss = std::min(least_miss.value_or(miss), miss);
    }
    if (least_miss) balance += *least_miss > std::log(usual_miss) ? 1 : -1;
  }
  return balance > 0;
}

}  // namespace

std::uint32_t gpus_of_node(const Study& study, std::size_t index) {
  for (; index < study.size(); ++index) {
    try {
      return read_fabric(study.point(index).root()).node.gpus;
    } catch (const InputError&) {
      // Its own row reports that.
    }
  }
  return 1;
}

Warnings attach_measurements(const Measurements& found, std::span<StoredStudy> studies) {
  Warnings warnings = found.warnings;
  for (const Measurement& table : found.tables) {
    bool shown = false;
    for (StoredStudy& stored : studies) {
      const MeasuredCurve curve = curve_of(table, stored);
      if (curve.rows.empty()) continue;
      stored.measured.curves.push_back(curve);
      shown = true;
      if (!contradicts(curve, stored)) continue;
      warnings.push_back({"unexplained", table.file + ": most times of " + title_of(table) +
                                             " are far from every curve, so the study does not "
                                             "describe that cluster; calibrate on its logs"});
    }
    add_warnings(warnings, table.warnings);
    if (shown) continue;
    warnings.push_back({"unmatched", table.file + ": " + title_of(table) +
                                         " is not drawn, since no finished run has that collective "
                                         "on as many GPUs and nodes, at such sizes"});
  }
  for (StoredStudy& stored : studies) stored.measured.warnings = warnings;
  return warnings;
}

}  // namespace fabricsim
