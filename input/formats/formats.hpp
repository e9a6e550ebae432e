#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "collectives/listed_schedule.hpp"
#include "collectives/request.hpp"
#include "input/section.hpp"
#include "workloads/flows/spec.hpp"
#include "workloads/profile.hpp"

// The files that a scenario names.
namespace fabricsim {

/// Reads a square table of sizes, one row per sender, from CSV as spreadsheets save it, with or
/// without labels. `name` stands for the file in messages. Throws InputError.
[[nodiscard]] ByteMatrix parse_matrix(std::string_view csv, const std::string& name);

/// Reads a table with a row for each flow, under a line that names the columns. Throws InputError.
[[nodiscard]] FlowsSpec parse_flows(std::string_view csv, const std::string& name);

/// Reads the file that the scenario's `profile` names, if any, and adds its link costs to `fabric`.
[[nodiscard]] Profile read_profile(const Section& root, FabricSpec& fabric);

/// Whether the scenario's own value of a link's parameter, such as "links.network.efficiency", wins
/// over a profile's. A stated efficiency does. A latency is nominal unless it is swept or set.
[[nodiscard]] bool scenario_overrides(const Section& root, std::string_view key);

/// A schedule as a user wrote it.
struct ScheduleFile {
  std::string name;
  Collective collective = Collective::allreduce;
  Listing listing;
  /// Set if the program deadlocks; the listing then holds what ran before that.
  std::optional<std::string> deadlock;
};

/// Reads the YAML or MSCCL XML file that `value` names. `expected` is the scenario's collective.
[[nodiscard]] ScheduleFile read_schedule_file(const Section& value,
                                              std::optional<Collective> expected);

/// Sizes the file's schedule for the request, and sets `fault` if it does not compute it.
[[nodiscard]] std::shared_ptr<const Schedule> verified_schedule(ScheduleFile file,
                                                                const Request& request,
                                                                std::optional<std::string>& fault);

/// Throws InputError. `fallback` serves a file that does not name its collective.
[[nodiscard]] ScheduleFile parse_msccl(const InputFile& file, std::optional<Collective> fallback);

/// The Hugging Face config.json that `file` names, in the keys of `workload.training.model`.
[[nodiscard]] Section hugging_face_shape(const Section& file);

}  // namespace fabricsim
