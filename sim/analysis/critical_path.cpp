#include "sim/analysis/critical_path.hpp"

#include "sim/op_waits.hpp"

namespace fabricsim {

std::vector<std::uint32_t> critical_path(const Workload& workload, const Outcome& outcome) {
  constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
  const auto end_of = [&](std::uint32_t op) { return outcome.ops[op].end; };
  std::vector<std::uint32_t> held_by(workload.ops.size(), none);
  for_each_wait(workload, [&](const OpWait& wait) {
    std::uint32_t& latest = held_by[wait.op];
    if (latest == none || end_of(wait.earlier) > end_of(latest)) latest = wait.earlier;
  });
  std::uint32_t last = none;
  for (std::uint32_t op = 0; op < workload.ops.size(); ++op) {
    if (last == none || end_of(op) >= end_of(last)) last = op;
  }
  std::vector<std::uint32_t> path;
  for (std::uint32_t op = last; op != none; op = held_by[op]) path.push_back(op);
  return path;
}

}  // namespace fabricsim
