#include "input/formats/trace/files.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "core/errors.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "input/formats/trace/simai.hpp"

namespace fabricsim::traces {
namespace {

namespace fs = std::filesystem;

/// Those whose names start with `prefix`, with shorter names first so that 2 comes before 10.
std::vector<std::string> files_in(const fs::path& folder, const std::string& prefix) {
  std::vector<std::string> paths;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && !name.starts_with('.') && entry.is_regular_file(unreadable))
      paths.push_back(folder / name);
  }
  std::ranges::sort(paths, {},
                    [](const std::string& path) { return std::pair(path.size(), path); });
  return paths;
}

std::string why_no_trace(std::string_view start) {
  if (start.empty()) return "it is empty";
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff"))
    return "it is UTF-16; save it as UTF-8";
  if (start.starts_with("PK\3\4") || (start.size() > 257 && start.substr(257).starts_with("ustar")))
    return "it is an archive; unpack it, and give the folder";
  if (start.starts_with("version https://git-lfs"))
    return "it is a pointer of Git LFS; run git lfs pull";
  if (start.starts_with("comm_type,"))
    return "it is AICB's CSV; give the text workload that AICB writes for SimAI";
  return "it is neither the JSON of PyTorch's profiler, a Chakra .et file, nor workload text that "
         "starts with a policy such as HYBRID_TRANSFORMER; or it is cut short near its start";
}

}  // namespace

TraceFiles::TraceFiles(const std::string& name, std::string_view text) {
  TraceStream stream(name, text);
  if (const std::string why = add(stream); !why.empty()) stream.fail("not a trace: " + why);
}

TraceFiles::TraceFiles(const std::string& path) {
  std::error_code absent;
  const bool is_folder = fs::is_directory(path, absent);
  const bool is_file = !is_folder && fs::exists(path, absent);
  const fs::path folder = is_folder ? fs::path(path) : fs::path(path).parent_path();
  std::string prefix = is_folder ? "" : fs::path(path).filename().string();
  if (!is_folder && !prefix.ends_with('.')) prefix += '.';
  std::string first_fault = "there is no file, folder or prefix " + path;
  if (is_folder) first_fault = "the folder " + path + " has no files";
  bool has_fault = false;
  for (const std::string& each : is_file ? std::vector{path} : files_in(folder, prefix)) {
    // What else lies in a folder is passed over, but not what is named as a rank's trace.
    TraceStream stream(each);
    const std::string why = add(stream);
    if (why.empty()) continue;
    const bool is_lost =
        contains(fs::path(each).filename().string(), ".json") && fs::is_empty(each, absent);
    if (is_lost || each.ends_with(".et") || each.ends_with(".et.gz") ||
        contains(each, ".pt.trace.json"))
      stream.fail("not a trace: " + why);
    if (!std::exchange(has_fault, true))
      first_fault = fmt::format("{}: not a trace: {}", each, why);
  }
  const std::size_t kinds = (kineto_.empty() ? 0 : 1) + (chakra_.empty() ? 0 : 1) + simai_.size();
  if (kinds == 0) throw InputError(first_fault);
  if (kinds > 1) throw InputError(path + " holds several traces", "give one file, or one prefix");
  if (chakra_.empty()) return;
  const std::string first = fs::path(chakra_[0].trace.file).filename();
  find_side_groups(folder, first.substr(0, first.find('.')));
}

std::string TraceFiles::add(TraceStream& stream) {
  std::string why;
  if (is_chakra(stream)) {
    chakra_.push_back(read_chakra(stream));
    digest_ += fmt::format("{}:", chakra_.back().trace.rank);
  } else {
    if (stream.at_least(3).starts_with("\xef\xbb\xbf")) stream.drop(3);
    const std::string_view start = stream.at_least(4096).substr(0, 4096);
    const std::size_t first = std::min(start.find_first_not_of(" \t\r\n"), start.size());
    const std::string_view mark = start.substr(first);
    // A log's line may start with a bracket too.
    const std::size_t item = mark.find_first_not_of("[ \t\r\n");
    if (item != mark.npos && mark[item] == '{') {
      std::optional<KinetoFile> file = read_kineto(stream, why);
      if (!file) return why;
      kineto_.push_back(*std::move(file));
    } else if (is_simai(start)) {
      simai_.push_back(read_simai(stream.at_least(SIZE_MAX), stream.name()));
    } else {
      return why_no_trace(start);
    }
  }
  paths_.push_back(stream.name());
  digest_ += fmt::format("{:x} ", stream.hash());
  return "";
}

/// PREFIX.json, or else the one file beside the trace that lists groups, if the trace needs any.
void TraceFiles::find_side_groups(const std::string& folder, const std::string& prefix) {
  const auto lacks_groups = [](const ChakraFile& file) {
    return std::ranges::any_of(file.trace.groups, [&](const ProcessGroup& group) {
      return !group.name.empty() && !file.groups.contains(group.name);
    });
  };
  if (std::ranges::none_of(chakra_, lacks_groups)) return;
  std::map<std::string, std::string> found;
  for (const std::string& path : files_in(folder, "")) {
    std::error_code unreadable;
    if (!path.ends_with(".json") ||
        static_cast<double>(fs::file_size(path, unreadable)) > largest_record.count())
      continue;
    std::string text = read_file(path, largest_record);
    if (parse_chakra_groups(text)) found[fs::path(path).stem()] = std::move(text);
  }
  const auto chosen = found.size() == 1 ? found.begin() : found.find(prefix);
  if (chosen == found.end()) return;
  side_groups_ = parse_chakra_groups(chosen->second).value();
  digest_ += fmt::format("{:x}", std::hash<std::string>()(chosen->second));
}

Recording TraceFiles::recording(const TraceOptions& options) const {
  if (options.step && kineto_.empty())
    throw KeyError("step", "only the profiler's JSON marks steps; this trace is replayed whole");
  if ((options.element_bytes || options.groups) && chakra_.empty())
    throw KeyError(options.groups ? "groups" : "element_bytes",
                   "has no effect here; it is for Chakra");
  if (!kineto_.empty()) return kineto_recording(kineto_, options.step);
  if (!simai_.empty()) return simai_[0];
  const auto groups = options.groups ? parse_chakra_groups(*options.groups) : side_groups_;
  if (!groups)
    throw KeyError("groups", R"(the file is not JSON of the form {"1": [0, 1], "2": [2, 3]})");
  return chakra_recording(chakra_, *groups, options.element_bytes);
}

std::shared_ptr<const Replay> TraceFiles::replay(const TraceOptions& options) {
  std::shared_ptr<const Replay>& replay = replays_[options];
  if (!replay) replay = std::make_shared<Replay>(make_replay(recording(options)));
  return replay;
}

}  // namespace fabricsim::traces
