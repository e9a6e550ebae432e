#include <bit>
#include <map>

#include "sim/messages/unicast_message.hpp"
#include "workloads/training/plan.hpp"

namespace fabricsim {

TrafficMatrix traffic_matrix_of(const Workload& workload, std::uint32_t ranks,
                                std::uint32_t most_rows) {
  const std::uint32_t fold = std::bit_ceil((ranks - 1) / most_rows + 1);
  const std::uint32_t side = (ranks - 1) / fold + 1;
  TrafficMatrix matrix{fold, std::vector(side, std::vector<Bytes>(side))};

  std::vector<std::map<std::uint32_t, double>> uses_by_group(workload.groups.size());
  for (const Op& op : workload.ops) {
    if (op.pattern != Op::no_pattern) ++uses_by_group[op.group][op.pattern];
  }
  for (std::size_t group = 0; group < workload.groups.size(); ++group) {
    const std::vector<JobRank>& members = workload.groups[group];
    for (const auto& use : uses_by_group[group]) {
      const Schedule& schedule = *workload.patterns[use.first].schedule;
      const std::vector<Stage> stages = schedule.stages();
      for (const StepRange& range : step_ranges(stages)) {
        for_each_message(schedule, range, [&](const UnicastMessage& message) {
          matrix.rows[members[message.from].number() / fold][members[message.to].number() / fold] +=
              message.size * range.steps_of(message.lane) * use.second;
        });
      }
    }
  }
  return matrix;
}

}  // namespace fabricsim
