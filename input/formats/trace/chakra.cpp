#include "input/formats/trace/chakra.hpp"

#include <algorithm>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/errors.hpp"
#include "core/names.hpp"
#include "fabrics/spec.hpp"

namespace fabricsim::traces {
namespace {

std::optional<std::vector<Rank>> members_in(const nlohmann::json& list) {
  const auto is_rank = [](const nlohmann::json& of) {
    return of.is_number_unsigned() && of < most_gpus;
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_rank)) return std::nullopt;
  return list.get<std::vector<Rank>>();
}

ProcessGroup group_named(const std::string& name, const ChakraFile& file,
                         const GroupsByName& side) {
  for (const GroupsByName* groups : {&side, &file.groups}) {
    if (const auto found = groups->find(name); found != groups->end()) return found->second;
  }
  if (name.empty() || name == "0") return {};  // PyTorch's default group
  throw InputError(fmt::format("{} uses process group {}, whose ranks are not listed",
                               file.trace.file, in_quotes(name)),
                   R"(name a JSON file such as {"1": [0, 1]} in trace.groups)");
}

}  // namespace

std::optional<GroupsByName> parse_chakra_groups(std::string_view json) {
  const auto all = nlohmann::json::parse(json, nullptr, /*allow_exceptions=*/false);
  if (!all.is_object()) return std::nullopt;
  GroupsByName groups;
  for (const auto& [name, list] : all.items()) {
    const auto members = members_in(list);
    if (!members) return std::nullopt;
    groups[name] = {name, *members};
  }
  return groups;
}

/// The list is JSON, inside Python's spelling of a list of strings.
void add_listed_groups(std::string_view inputs, ChakraFile& file) {
  const std::size_t first = inputs.find("[{");
  const std::size_t last = inputs.find("}]", first);
  if (last == inputs.npos) return;
  std::string text(inputs.substr(first, last + 2 - first));
  std::erase(text, '\\');
  const auto list = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!list.is_array()) return;
  for (const nlohmann::json& group : list) {
    const auto text_at = [&](const char* key) {
      return group.contains(key) && group[key].is_string() ? group[key].get<std::string>() : "";
    };
    const auto members = group.contains("ranks") ? members_in(group["ranks"]) : std::nullopt;
    if (!members) continue;
    file.groups[text_at("pg_name")] = {text_at("pg_name"), *members, text_at("pg_desc")};
    if (!group.contains("group_size")) continue;
    const nlohmann::json& size = group["group_size"];
    if (size.is_number_unsigned() && size <= most_gpus)
      file.world = std::max(file.world, size.get<Rank>());
  }
}

Recording chakra_recording(std::vector<ChakraFile> files, const GroupsByName& side_groups,
                           std::optional<double> element_bytes) {
  std::ranges::stable_sort(files, {}, [](const ChakraFile& file) { return file.trace.rank; });
  Recording recording{
      .format = Format::chakra, .measured = files[0].measured, .warnings = files[0].warnings};
  std::uint32_t world = files.size() > 1 ? files.back().trace.rank + 1 : 0;
  const auto widen_for = [&](const GroupsByName& groups) {
    for (const auto& [name, group] : groups) {
      for (const Rank member : group.members) world = std::max(world, member + 1);
    }
  };
  widen_for(side_groups);
  for (ChakraFile& file : files) {
    RankTrace& trace = file.trace;
    if (!recording.ranks.empty() && recording.ranks.back().rank == trace.rank) {
      throw InputError(fmt::format("{} and {} are both of rank {}", recording.ranks.back().file,
                                   trace.file, trace.rank),
                       "give the prefix of one job's files, which are named PREFIX.RANK.et");
    }
    widen_for(file.groups);
    world = std::max(world, file.world);
    for (ProcessGroup& group : trace.groups) group = group_named(group.name, file, side_groups);
    for (Communication& made : trace.communications) {
      if (made.peer != no_index) world = std::max(world, made.peer + 1);
      if (made.size) made.size = *made.size * element_bytes.value_or(1);
    }
    recording.ranks.push_back(std::move(trace));
  }
  if (world > 0)
    recording.job_ranks = recording.world = std::max(world, recording.ranks.back().rank + 1);
  if (world == 0) recording.ranks[0].rank = 0;
  if (files[0].counts_elements && !element_bytes) {
    recording.warnings.push_back(
        {"trace-assumed",
         "STAGE gives sizes as counts of elements, which are taken as bytes; "
         "set trace.element_bytes, to 2 for BF16"});
  }
  return recording;
}

}  // namespace fabricsim::traces
