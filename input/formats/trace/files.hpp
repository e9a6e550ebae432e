#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "input/formats/trace/chakra.hpp"
#include "input/formats/trace/kineto.hpp"
#include "workloads/trace/replay.hpp"

namespace fabricsim::traces {

/// The keys that change what a trace's files give.
struct TraceOptions {
  std::optional<std::uint32_t> step;
  std::optional<double> element_bytes;
  std::optional<std::string> groups;  ///< The text of a side file

  auto operator<=>(const TraceOptions&) const = default;
};

/// The files of one trace, each recognised by its content and read once. All throw InputError.
class TraceFiles {
 public:
  /// A file, a folder, or the prefix of files named PREFIX.RANK.et.
  explicit TraceFiles(const std::string& path);
  /// Of one file that is in memory.
  TraceFiles(const std::string& name, std::string_view text);

  [[nodiscard]] std::shared_ptr<const Replay> replay(const TraceOptions& options);
  /// Differs if the content of any file does.
  [[nodiscard]] const std::string& digest() const { return digest_; }
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

 private:
  /// Returns why the file is no trace, if so.
  std::string add(TraceStream& stream);
  void find_side_groups(const std::string& folder, const std::string& prefix);
  [[nodiscard]] Recording recording(const TraceOptions& options) const;

  std::vector<KinetoFile> kineto_;
  std::vector<ChakraFile> chakra_;
  std::vector<Recording> simai_;
  GroupsByName side_groups_;
  std::string digest_;
  std::vector<std::string> paths_;
  std::map<TraceOptions, std::shared_ptr<const Replay>> replays_;
};

}  // namespace fabricsim::traces
