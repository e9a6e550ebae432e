#include <algorithm>

#include <fmt/core.h>

#include "core/format.hpp"
#include "hwprobe/results.hpp"

namespace fabricsim {

std::optional<NicScaling> nic_scaling(const NetResult& result, NetOperation operation) {
  constexpr double keeps_up = 0.8;
  std::vector<const NetSeries*> runs;
  for (const NetSeries& series : result.series) {
    if (series.operation == operation && !series.samples.empty()) runs.push_back(&series);
  }
  // A probe that stopped early may not have reached the largest size.
  if (!runs.empty() && runs.back()->samples.back().size != runs.front()->samples.back().size)
    runs.pop_back();
  if (runs.size() < 2) return std::nullopt;
  const NetSeries& one = *runs.front();
  const NetSeries& all = *runs.back();
  const Bandwidth total = total_rate(all, all.samples.back());
  const double gain = total / total_rate(one, one.samples.back());
  const bool capped = gain < keeps_up * static_cast<double>(all.nics.size());
  return NicScaling{capped,
                    fmt::format("{} NICs {} {}, {:.2f} times one NIC's rate: {}", all.nics.size(),
                                name_of(operation), to_text(total), gain,
                                capped ? "something that they share sets an injection ceiling"
                                       : "no injection ceiling shows")};
}

std::vector<std::string> net_notes(const NetResult& result) {
  std::vector<std::string> notes = result.notes;
  if (result.loopback) {
    notes.emplace_back("Both ends ran on one machine, so these figures describe no network.");
  }
  if (result.provider != "efa") {
    notes.push_back(fmt::format("The provider was {}, not efa.", result.provider));
  }
  if (result.memory == "host") {
    notes.emplace_back("The buffers were in host memory; GPU memory may give other rates.");
  } else if (!result.gpu_direct.value_or(false)) {
    notes.emplace_back(
        "The provider does not say that it uses GPUDirect; it may have copied through the host.");
  }
  if (result.emulated_writes.value_or(false)) {
    notes.emplace_back("This EFA has no hardware writes; libfabric emulated them.");
  }
  for (const NetOperation operation : {NetOperation::send, NetOperation::write}) {
    if (const auto scaling = nic_scaling(result, operation))
      notes.push_back(scaling->sentence + ".");
  }
  return notes;
}

}  // namespace fabricsim
