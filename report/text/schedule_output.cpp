#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/format.hpp"
#include "core/table.hpp"
#include "report/text/figures.hpp"
#include "report/text/outputs.hpp"

namespace fabricsim {
namespace {

std::string partner_list(const std::map<Rank, Bytes>& partners) {
  constexpr std::size_t most_shown = 6;
  if (partners.empty()) return "-";
  auto ranks = mapped(partners, [](const auto& partner) { return std::to_string(partner.first); });
  if (ranks.size() <= most_shown) return joined(ranks, ", ");
  ranks.resize(most_shown - 2);
  return joined(ranks, ", ") + " and " + grouped(partners.size() - ranks.size()) + " more";
}

std::string schedule_heading(const ScheduleSummary& schedule) {
  const std::uint32_t steps =
      schedule.runs.empty() ? 0 : schedule.runs.back().first_step + schedule.runs.back().steps;
  const std::string label = point_label(schedule.variant, schedule.params);
  return fmt::format("{}{}{} {} of {} on {}{}: {}, {}\n", label.empty() ? "" : label + "\n",
                     schedule.op.empty() ? "" : printable(schedule.op) + ": ",
                     printable(with_inter_node(schedule.algorithm, schedule.inter_node)),
                     name_of(schedule.collective), to_text(schedule.size),
                     schedule.groups > 1 ? counted(schedule.groups, "group") + " of " : "",
                     counted(schedule.ranks, "rank"), counted(steps, "step"),
                     counted(schedule.lanes, "lane"));
}

std::string step_table(const ScheduleSummary& schedule) {
  Table table({{"Step"},
               {"Phase"},
               {fmt::format("Rank {} sends to", schedule.watched)},
               {"Messages", Align::right},
               {"Largest", Align::right},
               {"Hops", Align::right},
               {"Busiest link"},
               {"Sharing it", Align::right},
               {"Its bytes", Align::right},
               {"Its time", Align::right}});
  for (const StepLoad& load : schedule.runs) {
    const std::uint32_t last = load.first_step + load.steps - 1;
    table.add_row(
        {load.steps == 1 ? std::to_string(last) : fmt::format("{}-{}", load.first_step, last),
         load.phase, partner_list(load.partners), grouped(load.messages),
         to_text(load.largest_message), std::to_string(load.max_hops), printable(load.busiest_link),
         fmt::format("{:.6g}", load.busiest_messages), to_text(load.busiest_bytes),
         to_text(load.busiest_time)});
  }
  return table.text();
}

std::string verdict(const ScheduleSummary& schedule) {
  if (!schedule.verified) return "Not verified.\n";
  if (!*schedule.verified) return "FAILED: " + schedule.fault + "\n";
  if (schedule.collective == Collective::moe) {
    return "Verified: combine returns every copy along the path that dispatch took.\n";
  }
  return "Verified: every contribution arrives where it must, exactly once.\n";
}

/// Whole unless a message is split over paths.
Json message_count(double messages) {
  if (std::abs(messages - std::round(messages)) > 1e-9) return messages;
  return std::llround(messages);
}

Json step_json(const StepLoad& load) {
  Json step = {{"max_hops", load.max_hops},
               {"max_link_messages", message_count(load.max_link_messages)},
               {"max_link_bytes", load.max_link_bytes.count()},
               {"messages", load.messages},
               {"max_message_bytes", load.largest_message.count()},
               {"partners", Json::array()}};
  for (const auto& [rank, size] : load.partners) {
    step["partners"].push_back({{"rank", rank}, {"bytes", size.count()}});
  }
  if (!load.busiest_link.empty()) {
    step["busiest_link"] = {{"link", load.busiest_link},
                            {"messages", message_count(load.busiest_messages)},
                            {"bytes", load.busiest_bytes.count()},
                            {"time_s", load.busiest_time.seconds()}};
  }
  if (!load.phase.empty()) step["phase"] = load.phase;
  return step;
}

Json schedule_json(const ScheduleSummary& schedule) {
  Json entry = {{"params", params_json(schedule.params)},
                {"variant", schedule.variant},
                {"collective", name_of(schedule.collective)},
                {"algorithm", schedule.algorithm},
                {"ranks", schedule.ranks},
                {"groups", schedule.groups},
                {"lanes", schedule.lanes},
                {"size_bytes", schedule.size.count()},
                {"rank", schedule.watched},
                {"verified", nullptr}};
  if (!schedule.op.empty()) entry["op"] = schedule.op;
  if (!schedule.inter_node.empty()) entry["inter_node"] = schedule.inter_node;
  if (schedule.verified) entry["verified"] = *schedule.verified;
  if (!schedule.fault.empty()) entry["message"] = schedule.fault;
  Json& steps = entry["steps"] = Json::array();
  for (const StepLoad& run : schedule.runs) steps.insert(steps.end(), run.steps, step_json(run));
  return entry;
}

}  // namespace

std::string schedule_text(const ScheduleSummary& schedule) {
  const std::string steps = schedule.runs.empty() ? "" : step_table(schedule) + "\n";
  return schedule_heading(schedule) + "\n" + steps + verdict(schedule);
}

std::string schedules_json(const std::vector<ScheduleSummary>& schedules) {
  return json_text({{"version", 1}, {"schedules", mapped(schedules, schedule_json)}}) + "\n";
}

}  // namespace fabricsim
