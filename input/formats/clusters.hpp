#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fabrics/imported/cluster_map.hpp"
#include "input/section.hpp"

// The files that `fabric.from` names. `name` stands for one in messages. All throw InputError.
namespace fabricsim {

/// As it lies on the disk, and also once it is expanded.
inline constexpr Bytes largest_cluster_file = 64_MiB;

/// A file's bytes as plain text: unpacked if gzipped, and without what terminals and editors add.
[[nodiscard]] std::string cluster_text(const std::string& bytes, const std::string& name);

/// Reads the output of `ibnetdiscover`, with or without -p. Nothing if the text is neither.
/// `unknown_rate` serves the cables whose rate it does not give.
[[nodiscard]] std::optional<ClusterMap> parse_ibnetdiscover(std::string_view text,
                                                            const std::string& name,
                                                            std::optional<Bandwidth> unknown_rate);

/// Reads topology.conf or the output of `scontrol show topology`. Nothing if the text is neither.
[[nodiscard]] std::optional<SchedulingTree> parse_slurm_conf(std::string_view text,
                                                             const std::string& name);

/// Reads from topology.yaml the topology called `wanted`, or if that is empty the cluster's
/// default.
[[nodiscard]] SchedulingTree read_slurm_yaml(const Section& document, const std::string& wanted);

/// Calls `visit(line, number)` for each line, without its ending or the spaces around it.
template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  for (std::size_t number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    visit(line.substr(0, line.find_last_not_of(" \t") + 1), number);
  }
}

}  // namespace fabricsim
