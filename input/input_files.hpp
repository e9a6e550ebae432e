#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "input/builtin.hpp"
#include "input/value.hpp"

namespace fabricsim {

/// A name for some text that no other text has.
[[nodiscard]] std::string digest_of(std::string_view text);

/// The files of one study. Each is read and parsed once, so all points see the same text.
class InputFiles {
 public:
  using ByName = std::map<std::string, std::shared_ptr<const InputFile>>;

  /// Throws InputError if the file is unreadable or over the limit.
  [[nodiscard]] std::shared_ptr<const InputFile> read(const Source& naming,
                                                      const std::string& relative, Bytes limit);
  /// Of a trace on disk, the file has a digest but no text. The trace is null if add() gave that.
  [[nodiscard]] std::pair<std::shared_ptr<const InputFile>, std::shared_ptr<traces::TraceFiles>>
  read_trace(const Source& naming, const std::string& relative);
  [[nodiscard]] ValuePtr document(const InputFile& file, Layer layer);
  [[nodiscard]] ValuePtr preset(const Builtin& builtin);

  /// Supplies a file's text, in place of what the disk now holds.
  void add(const std::string& name, std::string text);
  [[nodiscard]] const ByName& all() const { return files_; }

 private:
  ByName files_;
  std::map<std::string, std::shared_ptr<const Source>> sources_;
  std::map<std::string, ValuePtr, std::less<>> documents_;
  std::map<std::string, std::shared_ptr<traces::TraceFiles>> traces_;
  std::map<std::string, InputError> trace_errors_;  ///< So that no point reads a bad one again
};

/// What reading one point has come across.
struct Reading {
  std::shared_ptr<InputFiles> files = std::make_shared<InputFiles>();
  InputFiles::ByName files_used;
  /// By dotted key, the usual spelling of each choice that was spelled another way.
  std::map<std::string, std::string> respelled;
};

}  // namespace fabricsim
