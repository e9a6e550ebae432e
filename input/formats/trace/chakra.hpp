#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "input/formats/trace/stream.hpp"
#include "workloads/trace/recording.hpp"

// Chakra's execution traces: protobuf messages, each after its length.
namespace fabricsim::traces {

using GroupsByName = std::map<std::string, ProcessGroup>;

struct ChakraFile {
  RankTrace trace;          ///< Its groups have only their names
  GroupsByName groups;      ///< Those that its metadata lists
  std::uint32_t world = 0;  ///< If that says
  std::optional<Duration> measured;
  bool counts_elements = false;  ///< Its generator is known to give sizes in elements
  Warnings warnings;
};

/// Whether the stream starts with Chakra's GlobalMetadata. It takes nothing from it.
[[nodiscard]] bool is_chakra(TraceStream& stream);
/// The rank comes from a name such as PREFIX.3.et. Throws InputError.
[[nodiscard]] ChakraFile read_chakra(TraceStream& stream);

/// ASTRA-sim's side file, such as {"1": [0, 1]}. Nothing if the text is something else.
[[nodiscard]] std::optional<GroupsByName> parse_chakra_groups(std::string_view json);
/// Adds the groups that a metadata node lists among its inputs.
void add_listed_groups(std::string_view inputs, ChakraFile& file);

/// `side_groups` win over the files' own. Throws InputError.
[[nodiscard]] Recording chakra_recording(std::vector<ChakraFile> files,
                                         const GroupsByName& side_groups,
                                         std::optional<double> element_bytes);

}  // namespace fabricsim::traces
